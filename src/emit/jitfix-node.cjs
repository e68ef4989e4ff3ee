// `jitfix record` has each Node process load this file first.
'use strict';

// A program may hand its switches to a Worker, which refuses V8's.
for (const added of ['--log-code', '--single-threaded']) {
  if (process.execArgv[0] !== added) break;
  process.execArgv.shift();
}

// NODE_OPTIONS cannot ask for V8's log of inlined calls, and a launcher passes no switch on.
const isOld = parseInt(process.versions.node, 10) < 20;
require('v8').setFlagsFromString(
    isOld ? '--log-code' : '--log-code --log-source-code --log-source-position');

delete require.cache[__filename];
