// Reads what html.cc wrote into the page; html_data.h and page_timeline.h describe the bytes. Times
// are nanoseconds from the start of the whole recording.

/**
 * @typedef {'native' | 'kernel' | 'jit' | 'interpreter' | 'runtime' | 'marker'} Kind
 * @typedef {object} Code
 * @property {string} name
 * @property {string} module
 * @property {string} file
 * @property {number} line where it starts
 * @property {number[]} [lines] those of its file that it was seen on
 * @property {Kind} kind
 *
 * @typedef {{from: number, to: number}} Range the end is left out
 *
 * @typedef {object} RunFacts
 * @property {string} command
 * @property {string} files in a comparison, those of its side
 * @property {string} method
 * @property {string} part the filters that the page was made with
 * @property {number} period
 * @property {number} samples
 * @property {number} lost
 * @property {number} truncated
 * @property {string[]} notes
 * @typedef {RunFacts & Range} Run one recording
 *
 * @typedef {object} Owner a thread, while it works for one isolate or none
 * @property {string} isolate
 * @property {string} thread
 * @property {string} process
 * @property {number} thread_lane see span_cover.h
 * @property {number} lane that of its isolate, or without one of its thread
 *
 * @typedef {'isolate' | 'thread' | 'process' | 'vm_tag' | 'user_tag' | 'state'} Dimension
 * @typedef {Owner & Record<Dimension, string> & {run: number, lost: boolean, owner: number, helper: boolean}} Context whose a sample is
 *
 * @typedef {{name: string, owner: number, count: number, time: Float64Array, value: Float64Array}} Counter
 * @typedef {Range & {name: string, place: string, owner: number, may_be_several: boolean}} Stall
 *
 * @typedef {'slower' | 'faster' | 'noise'} Verdict
 * @typedef {{name: string, before: number, after: number, verdict: Verdict}} Change
 * @typedef {object} Verdicts what `isoprof diff` found
 * @property {string} result
 * @property {[number, number][]} self each function whose own time changed beyond noise, and by how much
 * @property {[number, number][]} total the same with its callees
 * @property {{code: number, excess: number, text: string}[]} causes the functions that explain the result
 * @property {Change[]} groups the whole run first
 * @property {Change[]} spans those that changed beyond noise
 * @property {string[]} warnings
 *
 * @typedef {object} Tables
 * @property {Run[]} runs one, or those before and after
 * @property {Code[]} functions the first stands for the root
 * @property {Owner[]} owners
 * @property {Context[]} contexts
 * @property {string} own_frames what to call the view of the program's own code, if there is one
 * @property {boolean} opens_own
 * @property {number} records
 * @property {number} stacks
 * @property {number} nodes
 * @property {number} span_count
 * @property {string[]} span_names a span's group is twice its name, plus 1 if it is async
 * @property {Counter[]} counters
 * @property {Stall[]} stalls
 * @property {string} stall_caveat
 * @property {Verdicts} [verdicts]
 *
 * @typedef {Tables & ReturnType<typeof readSamples> & {
 *   spans: ReturnType<typeof readTimeline>,
 *   argumentsOf: (span: number) => Promise<Record<string, string>>,
 * }} Data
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
    this.view = new DataView(buffer);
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
    const odd = this.bytes[this.at] & 1;
    return ((this.next() + odd) / 2) * (1 - 2 * odd);
  }

  nextDouble() {
    this.at += 8;
    return this.view.getFloat64(this.at - 8, true);
  }
}

/**
 * @param {Varints} input
 * @param {number} count
 */
function readPairs(input, count, first = 0) {
  const [left, right] = [new Uint32Array(count), new Uint32Array(count)];
  for (let at = first; at < count; ++at) {
    left[at] = input.next();
    right[at] = input.next();
  }
  return [left, right];
}

/**
 * @param {Varints} input
 * @param {number} count
 */
function readRecords(input, count) {
  const [context, stack] = [new Uint32Array(count), new Uint32Array(count)];
  const [time, ns] = [new Float64Array(count), new Float64Array(count)];
  const samples = { context, stack, time, ns };
  for (let at = 0, now = 0, weight = 0; at < count; ++at) {
    context[at] = input.next();
    stack[at] = input.next();
    time[at] = now += input.nextSigned();
    ns[at] = weight += input.nextSigned();
  }
  return samples;
}

/**
 * @param {Varints} input
 * @param {Tables} tables
 */
function readSamples(input, { records, stacks, nodes }) {
  const samples = readRecords(input, records);
  const [all, own] = readPairs(input, stacks);
  const [parent, code] = readPairs(input, nodes, 1);
  for (let node = 1; node < nodes; ++node) parent[node] = node - parent[node];
  return { samples, leaves: { all, own }, parent, code };
}

/**
 * @param {Varints} input
 * @param {Tables} tables whose counters it fills
 */
function readTimeline(input, { span_count: count, counters }) {
  const [group, owner] = [new Uint32Array(count), new Uint32Array(count)];
  const [begin, end] = [new Float64Array(count), new Float64Array(count)];
  const unfinished = new Uint8Array(count);
  for (let at = 0, now = 0; at < count; ++at) {
    group[at] = input.next();
    const flagged = input.next();
    owner[at] = flagged >>> 1;
    unfinished[at] = flagged & 1;
    begin[at] = now += input.next();
    end[at] = now + input.next();
  }
  for (const counter of counters) {
    counter.time = new Float64Array(counter.count);
    counter.value = new Float64Array(counter.count);
    for (let at = 0, now = 0; at < counter.count; ++at) {
      counter.time[at] = now += input.next();
      counter.value[at] = input.nextDouble();
    }
  }
  return { group, owner, begin, end, unfinished };
}

/**
 * Arguments are unpacked when the first span is looked at.
 * @param {string} packed
 * @returns {Data['argumentsOf']}
 */
function argumentReader(packed) {
  /** @type {Promise<ArrayBuffer> | undefined} */
  let unpacked;
  return async (span) => {
    unpacked ??= unpack(packed).arrayBuffer();
    const bytes = new Uint8Array(await unpacked);
    let start = 0;
    for (let left = span; left > 0; ++start) left -= Number(bytes[start] === 10);
    const line = bytes.subarray(start, bytes.indexOf(10, start));
    return JSON.parse(`{${new TextDecoder().decode(line)}}`);
  };
}

/**
 * @param {string} text
 * @returns {Promise<Data>}
 */
export async function readData(text) {
  const [samples, timeline, spanArguments, json] = text.split(' ');
  /** @type {[ArrayBuffer, ArrayBuffer, Tables]} */
  const [sampleBytes, timelineBytes, tables] = await Promise.all([
    unpack(samples).arrayBuffer(),
    unpack(timeline).arrayBuffer(),
    unpack(json).json(),
  ]);
  for (const context of tables.contexts) Object.assign(context, tables.owners[context.owner]);
  return {
    ...tables,
    ...readSamples(new Varints(sampleBytes), tables),
    spans: readTimeline(new Varints(timelineBytes), tables),
    argumentsOf: argumentReader(spanArguments),
  };
}
