// A WebAssembly module with one function, hot_loop, which counts its argument down to 0.
const sized = (bytes) => [bytes.length, ...bytes];
const text = (name) => sized([...Buffer.from(name)]);
const section = (id, bytes) => [id, ...sized(bytes)];

// loop; local.get 0; i32.const 1; i32.sub; local.tee 0; br_if 0; end; end
const body = [0, 0x03, 0x40, 0x20, 0, 0x41, 1, 0x6b, 0x22, 0, 0x0d, 0, 0x0b, 0x0b];
const wasm = new WebAssembly.Module(Uint8Array.from([
  0, 0x61, 0x73, 0x6d, 1, 0, 0, 0,
  ...section(1, [1, 0x60, 1, 0x7f, 0]),
  ...section(3, [1, 0]),
  ...section(7, [1, ...text("run"), 0, 0]),
  ...section(10, [1, ...sized(body)]),
  ...section(0, [...text("name"), ...section(1, [1, 0, ...text("hot_loop")])]),
]));

const { run } = new WebAssembly.Instance(wasm).exports;
for (let round = 0; round < 20; round++) run(500000);
