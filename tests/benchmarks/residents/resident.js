// Waits, and works for a few milliseconds for each line of its input.
/** @type {(n: number) => number} */
const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));

function handle() {
  return Array.from({ length: 400 }, (_, key) => String(fib(15) * key)).sort();
}

console.log('ready');
require('node:readline').createInterface({ input: process.stdin }).on('line', handle);
