export interface Line {
  cents: number;
  count: number;
}

export class Invoice {
  readonly checksum: number;

  constructor(readonly lines: Line[]) {
    let checksum = 0;
    for (let round = 0; round < 100; round++) for (const line of lines) checksum = (checksum * 31 + line.cents) % 65521;
    this.checksum = checksum;
  }
}

export function sumInvoice(invoice: Invoice): number {
  let sum = 0;
  for (let round = 0; round < 300; round++) for (const line of invoice.lines) sum = (sum * 31 + line.count) % 65521;
  return sum;
}
