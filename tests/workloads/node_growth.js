// Keeps 300 MB in `three` and 100 MB in `one`.
"use strict";

/** @type {Buffer[]} */
const kept = [];

function three() {
  kept.push(Buffer.alloc(3 << 20, 1));
}

function one() {
  kept.push(Buffer.alloc(1 << 20, 1));
}

const start = performance.now();
for (let i = 0; i < 100; ++i) {
  three();
  one();
}
console.log("elapsed", (performance.now() - start) / 1000);
