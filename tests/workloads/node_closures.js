// Known answer: it prints "NAME BEGIN END" for each function that it makes, runs through short-lived closures, and drops. The collector runs often, so they are moved, or others soon have their addresses.
// Run with: node --expose-gc [--stress-compaction] node_closures.js [SECONDS]
'use strict';
const lines = [];
const kept = [];
let sum = 0;
for (let k = 0, end = Date.now() + 1000 * (process.argv[2] ?? 3); Date.now() < end; k++) {
  const make = new Function('seed', `return function job${k}(n) { let x = seed; for (let i = 0; i < n; i++) x = (x * 3 + ${k}) & 0xffff; return x }`);
  // Some live on for a while, and are moved.
  if (k % 3 === 0) kept[k % 60] = make;
  const begin = process.hrtime.bigint();
  for (let r = 0; r < 300; r++) sum ^= make(r)(500);
  lines.push(`job${k} ${begin} ${process.hrtime.bigint()}`);
  if (k % 24 === 23) globalThis.gc();
}
console.log(lines.join('\n'));
