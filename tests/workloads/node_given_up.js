// Known answer: all of the time is in outer > second > spin. V8 has inlined first and second into
// outer, and gives that code up just before the time is spent. It needs --allow-natives-syntax.
'use strict';

const native = (call) => new Function('f', `%${call}(f)`);
const [prepare, optimize, giveUp, neverOptimize] = [
  'PrepareFunctionForOptimization', 'OptimizeFunctionOnNextCall', 'DeoptimizeFunction',
  'NeverOptimizeFunction'].map(native);

function spin(ms) {
  if (ms === 0) return 0;
  giveUp(outer);
  for (const end = Date.now() + ms; Date.now() < end;);
  return 1;
}
function first() {
  return spin(0) + 1;
}
function second(ms) {
  return spin(ms) + 2; // hot: second
}
function outer(ms) {
  return first() + second(ms) + first();
}

neverOptimize(spin);
for (const f of [first, second, outer]) prepare(f);
for (let i = 0; i < 10; i++) outer(0);
optimize(outer);
outer(0);
outer(700);
