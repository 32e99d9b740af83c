// Known answer: drive calls WebAssembly's outer, which has a name, and that calls function 1, which has none, builds no frame and takes the time. With "wait", outer calls back and sleeps for good.
'use strict';
const section = (id, ...bytes) => [id, bytes.length, ...bytes];
const text = (name) => [name.length, ...Buffer.from(name)];
const body = (...code) => [code.length + 2, 0, ...code, 0x0b];
// while (--n) BODY
const loop = (...code) => [0x03, 0x40, ...code, 0x20, 0, 0x41, 1, 0x6b, 0x22, 0, 0x0d, 0, 0x0b];
const bytes = Buffer.from([
  0, ...Buffer.from('asm'), 1, 0, 0, 0,
  ...section(1, 1, 0x60, 1, 0x7f, 0),
  ...section(2, 1, ...text('js'), ...text('back'), 0, 0),
  ...section(3, 2, 0, 0),
  ...section(4, 1, 0x70, 0, 1),
  ...section(7, 2, ...text('run'), 0, 2, ...text('table'), 1, 0),
  ...section(9, 1, 0, 0x41, 0, 0x0b, 1, 1),
  ...section(10, 2, ...body(...loop()), ...body(0x20, 0, 0x10, 0, 0x20, 0, 0x41, 0, 0x11, 0, 0)),
  ...section(0, ...text('name'), ...section(1, 1, 2, ...text('outer'))),
]);
const waits = process.argv[2] === 'wait';
function sleep(now) {
  if (now) require('fs').writeSync(1, 'waiting\n'), Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}
function inlined(now) { sleep(now); }
function optimized(now) { inlined(now); }
function baseline(now) { optimized(now); }
function back() { baseline(waits); }
if (process.execArgv.includes('--allow-natives-syntax')) {
  eval('%NeverOptimizeFunction(sleep); %PrepareFunctionForOptimization(optimized); %PrepareFunctionForOptimization(inlined)');
  baseline(false);
  eval('%OptimizeFunctionOnNextCall(optimized); optimized(false); %CompileBaseline(baseline)');
}
const { run } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { js: { back } }).exports;
function drive() {
  for (const end = Date.now() + 700; Date.now() < end;) run(1e6);
}
drive();
