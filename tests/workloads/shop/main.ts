// Known answer, once it is bundled and minified: the time is in sumInvoice and in Invoice's constructor, on lines 18 and 11 of totals.ts.
import { Invoice, Line, sumInvoice } from './totals';

const lines: Line[] = [];
for (let i = 0; i < 1000; i++) lines.push({ cents: i * 7, count: i % 9 });

const closeBooks = (rounds: number): number => {
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum += sumInvoice(new Invoice(lines));
  return sum;
};

for (const end = Date.now() + 700; Date.now() < end; ) closeBooks(3);
