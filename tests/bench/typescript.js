// node typescript.js ROUNDS: has the TypeScript compiler check and translate one of its libraries.
const home = '/usr/share/nodejs/typescript/lib/';
const ts = require(home + 'typescript.js');

for (let round = 0; round < Number(process.argv[2]); round++) {
  const program = ts.createProgram([home + 'typingsInstaller.js'], {allowJs: true, outDir: '/none'});
  program.emit(undefined, () => {});
}
