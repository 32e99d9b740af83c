// Turns the packed parts of the page into arrays. html_data.h and page_timeline.h describe them. Workers
// do this, while the browser still reads the rest of the file.
import { addUp, Columns } from './columns.js';

/** @param {string} base64 */
function bytesOf(base64) {
  // Newer browsers do it themselves, in a sixth of the time.
  const { fromBase64 } = /** @type {{fromBase64?: (text: string) => Uint8Array<ArrayBuffer>}} */ (
    Uint8Array
  );
  if (fromBase64) return fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; ++at) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** @param {string} base64 */
export function unpack(base64) {
  const { body } = new Response(bytesOf(base64));
  return new Response(body?.pipeThrough(new DecompressionStream('gzip')));
}

/** @param {Columns} input */
export function readSamples(input) {
  const records = input.count(4);
  const [context, stack] = [new Uint32Array(records), new Uint32Array(records)];
  const [time, ns] = [new Float64Array(records), new Float64Array(records)];
  input.fill(context, stack, time, ns);
  addUp(time);
  const stacks = input.count(2);
  const [all, own] = [new Uint32Array(stacks), new Uint32Array(stacks)];
  input.fill(all, own);
  const nodes = input.count(2);
  const [rise, code] = [new Uint32Array(nodes), new Uint32Array(nodes)];
  input.fill(rise, code);
  const wholes = totalsByContext(context, ns);
  return { samples: { context, stack, time, ns }, wholes, leaves: { all, own }, rise, code };
}

/**
 * @param {Uint32Array} context by sample
 * @param {Float64Array} weights
 */
function totalsByContext(context, weights) {
  let count = 0;
  for (let at = 0; at < context.length; ++at) count = Math.max(count, context[at] + 1);
  const [ns, pieces] = [new Float64Array(count), new Float64Array(count)];
  const totals = { ns, pieces };
  for (let at = 0; at < context.length; ++at) {
    ns[context[at]] += weights[at];
    ++pieces[context[at]];
  }
  return totals;
}

/** @param {Columns} input */
function readCounter(input) {
  const count = input.count(4);
  const owner = new Uint32Array(count);
  const [time, low, high] = [
    new Float64Array(count),
    new Uint32Array(count),
    new Uint32Array(count),
  ];
  input.fill(time, owner, low, high);
  const double = new DataView(new ArrayBuffer(8));
  const value = time.map((_, at) => {
    double.setUint32(0, high[at]);
    double.setUint32(4, low[at]);
    return double.getFloat64(0);
  });
  return { time, owner, value };
}

/** @param {Columns} input */
function readFlows(input) {
  const count = input.count(5);
  const [name, sender, receiver] = [0, 0, 0].map(() => new Uint32Array(count));
  const [begin, end] = [new Float64Array(count), new Float64Array(count)];
  input.fill(name, sender, receiver, end, begin);
  addUp(end);
  for (let at = 0; at < count; ++at) begin[at] = end[at] - begin[at];
  return { name, sender, receiver, begin, end };
}

/** @param {Columns} input */
export function readTimeline(input) {
  const count = input.count(5);
  const [group, owner] = [new Uint32Array(count), new Uint32Array(count)];
  const [begin, end] = [new Float64Array(count), new Float64Array(count)];
  const unfinished = new Uint8Array(count);
  input.fill(group, owner, unfinished, begin, end);
  addUp(begin);
  for (let at = 0; at < count; ++at) end[at] += begin[at];
  const flows = readFlows(input);
  const points = [];
  while (input.hasMore) points.push(readCounter(input));
  return { spans: { group, owner, begin, end, unfinished }, flows, points };
}

/**
 * @param {object} value
 * @returns {ArrayBuffer[]}
 */
function buffersIn(value) {
  if (ArrayBuffer.isView(value)) return [/** @type {ArrayBuffer} */ (value.buffer)];
  return Object.values(value).flatMap(buffersIn);
}

/** The page's script does this when it runs as a worker. */
export function serveUnpacking() {
  /** @type {Record<string, (input: Columns) => object>} */
  const readers = { readSamples, readTimeline };
  self.onmessage = async ({ data: { reader, packed } }) => {
    try {
      const value = readers[reader](new Columns(await unpack(packed).arrayBuffer()));
      postMessage({ value }, { transfer: buffersIn(value) });
    } catch (error) {
      postMessage({ fault: String(error) });
    }
    self.close();
  };
}
