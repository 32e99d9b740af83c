// Known answer: three functions stay in their tiers, the last calls OpenSSL, and each spends its time on the line that is marked "hot".
// Run with: node --allow-natives-syntax --baseline-batch-compilation-threshold=1000000000 node_tiers.js [SECONDS]
'use strict';
const { pbkdf2Sync } = require('crypto');

function native(n) {
  return pbkdf2Sync('a', 'b', n, 32, 'sha256')[0]; // hot: native
}
function optimized(n) {
  let x = 1;
  for (let i = 0; i < n * 300; i++) x = (Math.imul(x, 1664525) + 1013904223) ^ (x >>> 7); // hot: optimized
  return x + native(n);
}
function baseline(n) {
  let x = 1;
  for (let i = 0; i < n * 30; i++) x = (x * 3 + 7) & 0xffff; // hot: baseline
  return x + optimized(n);
}
function interpreted(n) {
  let x = 1;
  for (let i = 0; i < n * 15; i++) x = (x * 3 + 7) & 0xffff; // hot: interpreted
  return x + baseline(n);
}

const natives = (code) => eval(code);
natives('%NeverOptimizeFunction(native); %NeverOptimizeFunction(baseline); %NeverOptimizeFunction(interpreted)');
natives('%PrepareFunctionForOptimization(optimized)');
interpreted(1);
natives('%OptimizeFunctionOnNextCall(optimized); %CompileBaseline(baseline)');
let sum = 0;
for (const end = Date.now() + 1000 * (process.argv[2] ?? 1); Date.now() < end;) sum += interpreted(5000);
