// @ts-check
// Spins on the clock under so many different functions, and prints the percentage of its time that it was kept from running.
//
//   node node_pauses.js FRAMES SECONDS
'use strict';

/** @param {number} seconds */
function spin(seconds) {
  const start = performance.now();
  let paused = 0;
  for (let last = start; last - start < 1000 * seconds;) {
    const now = performance.now();
    // A longer gap is another program's turn.
    if (now - last > 0.002 && now - last < 1) paused += now - last;
    last = now;
  }
  return paused / (10 * seconds);
}

// Node's own frames at the root are six.
let call = spin;
for (let depth = 7; depth < Number(process.argv[2]); depth++)
  call = new Function('next', `return function frame${depth}(s) { return next(s) + 0 }`)(call);
call(0.3);
console.log(call(Number(process.argv[3])));
