// Reads what html_data.cc wrote into the page; that file's header describes the bytes.

/**
 * @typedef {'native' | 'kernel' | 'jit' | 'interpreter' | 'marker'} Kind
 * @typedef {{name: string, module: string, file: string, line: number, kind: Kind}} Code
 *
 * @typedef {object} Run one recording
 * @property {string} command
 * @property {string} files in a comparison, those of its side
 * @property {string} method
 * @property {number} length_us
 * @property {number} period_us
 * @property {number} samples
 * @property {number} lost
 * @property {number} truncated
 * @property {string[]} notes
 *
 * @typedef {'isolate' | 'thread' | 'vm_tag' | 'user_tag' | 'state'} Dimension
 * @typedef {Record<Dimension, string> & {run: number, lost: boolean}} Context whose a sample is
 *
 * @typedef {'slower' | 'faster' | 'noise'} Verdict
 * @typedef {object} Verdicts what `isoprof diff` found
 * @property {string} result
 * @property {[number, number][]} self each function whose own time changed beyond noise, and by how much
 * @property {[number, number][]} total the same with its callees
 * @property {{code: number, excess: number, text: string}[]} causes the functions that explain the result
 * @property {{name: string, before: number, after: number, verdict: Verdict}[]} groups the whole run first
 * @property {string[]} warnings
 *
 * @typedef {object} Tables
 * @property {Run[]} runs one, or those before and after
 * @property {Code[]} functions the first stands for the root
 * @property {Context[]} contexts
 * @property {number} records
 * @property {number} nodes
 * @property {Verdicts} [verdicts]
 *
 * @typedef {{context: Uint32Array, node: Uint32Array, us: Float64Array, ns: Float64Array}} Samples
 * @typedef {Tables & {samples: Samples, parent: Uint32Array, code: Uint32Array}} Data
 */

/** @param {string} base64 */
function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; ++at) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip')));
}

class Varints {
  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    this.bytes = new Uint8Array(buffer);
    this.at = 0;
  }

  // By multiplying, since shifts would keep 32 bits only.
  next() {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  nextSigned() {
    const negative = this.bytes[this.at] & 1;
    return negative ? -(this.next() + 1) / 2 : this.next() / 2;
  }
}

/**
 * @param {string} text
 * @returns {Promise<Data>}
 */
export async function readData(text) {
  const [numbers, json] = text.split(' ').map(unpack);
  /** @type {[ArrayBuffer, Tables]} */
  const [buffer, tables] = await Promise.all([numbers.arrayBuffer(), json.json()]);
  const input = new Varints(buffer);

  const samples = {
    context: new Uint32Array(tables.records),
    node: new Uint32Array(tables.records),
    us: new Float64Array(tables.records),
    ns: new Float64Array(tables.records),
  };
  for (let at = 0, us = 0; at < tables.records; ++at) {
    samples.context[at] = input.next();
    samples.node[at] = input.next();
    samples.us[at] = us += input.nextSigned();
    samples.ns[at] = input.next();
  }

  const parent = new Uint32Array(tables.nodes);
  const code = new Uint32Array(tables.nodes);
  for (let node = 1; node < tables.nodes; ++node) {
    parent[node] = node - input.next();
    code[node] = input.next();
  }
  return { ...tables, samples, parent, code };
}
