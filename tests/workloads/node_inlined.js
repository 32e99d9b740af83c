// Known answer: V8 inlines heavy and light into both, and they share its time 3:1.
'use strict';

function heavy(x) {
  for (let i = 0; i < 300; i++) x = (Math.imul(x, 1664525) + 1013904223) ^ (x >>> 7);
  return x;
}
function light(x) {
  for (let i = 0; i < 100; i++) x = (Math.imul(x, 1664525) + 1013904223) ^ (x >>> 7);
  return x;
}
function both(x) {
  for (let i = 0; i < 20; i++) x = light(heavy(x));
  return x;
}

let x = 1;
for (const end = Date.now() + 1000 * (process.argv[2] ?? 1); Date.now() < end;) {
  for (let i = 0; i < 100; i++) x = both(x);
}
