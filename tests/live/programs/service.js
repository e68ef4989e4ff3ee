// A service that compiles and drops many functions while it starts, and then runs only `steady`.
const fs = require('fs');

function compile(name, seed) {
  const loop = `let s = ${seed}; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s;`;
  return new Function(`return function ${name}(n) { ${loop} }`)();
}

let sum = 0;
function warm(hot) {
  for (let call = 0; call < 100; call++) sum += hot(3000);
  return hot;
}

for (let round = 0; round < 4; round++) {
  for (let index = 0; index < 30; index++) warm(compile(`startup_${round}_${index}`, index));
  gc();
  gc();
}
const steady = warm(compile('steady', 7));
fs.writeFileSync('ready', '');
const deadline = Date.now() + 60000;
const timer = setInterval(() => {
  sum += steady(5e6);
  if (fs.existsSync('stop') || Date.now() > deadline) clearInterval(timer);
}, 1);
