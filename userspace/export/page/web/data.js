// Reads what html.cc wrote into the page. Times are nanoseconds from the start of the whole
// recording.
import { find } from './dom.js';
import { setUnit } from './format.js';
import { unpack } from './unpack.js';
import { nameOfWaker } from './wakers.js';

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
 * @property {number} period the time of a tick, or else how long a sample is drawn
 * @property {string} memory what a recording of bytes says beside its total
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
 * @property {number} thread_strand see span_cover.h
 * @property {number} strand that of its isolate, or without one of its thread
 *
 * @typedef {'isolate' | 'thread' | 'process' | 'vm_tag' | 'user_tag' | 'state' | 'waker' | 'fate'} Dimension
 * @typedef {Owner & Record<Dimension, string> & {run: number, lost: boolean, owner: number, helper: boolean, woken_by: number}} Context
 *   whose a sample is; `woken_by` counts among the wakers from 1
 * @typedef {{name: string, owner?: number, stack: string[]}} Waker its stack has the leaf first
 *
 * @typedef {{name: string, owner: Uint32Array, time: Float64Array, value: Float64Array}} Counter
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
 * @property {import('./format.js').Unit} unit
 * @property {Code[]} functions the first stands for the root
 * @property {Owner[]} owners
 * @property {Context[]} contexts
 * @property {Waker[]} wakers
 * @property {string} own_frames what to call the view of the program's own code, if there is one
 * @property {boolean} opens_own
 * @property {number} stacks
 * @property {number} nodes
 * @property {number} span_count
 * @property {string[]} span_names a span's group is twice its name, plus 1 if it is async
 * @property {string[]} flow_names
 * @property {Counter[]} counters
 * @property {Stall[]} stalls
 * @property {string} stall_caveat
 * @property {Verdicts} [verdicts]
 *
 * @typedef {typeof import('./unpack.js')} Unpack
 * @typedef {Tables & ReturnType<Unpack['readSamples']> & {
 *   spans: ReturnType<Unpack['readTimeline']>['spans'],
 *   flows: ReturnType<Unpack['readTimeline']>['flows'],
 *   extents: Float64Array,
 *   argumentsOf: (span: number) => Promise<Record<string, string>>,
 * }} Data
 */

/**
 * Arguments are unpacked when the first span is looked at.
 * @returns {Data['argumentsOf']}
 */
function argumentReader() {
  /** @type {Promise<ArrayBuffer> | undefined} */
  let unpacked;
  return async (span) => {
    unpacked ??= unpack(takePacked('#argument-data')).arrayBuffer();
    const bytes = new Uint8Array(await unpacked);
    let start = 0;
    for (let left = span; left > 0; ++start) left -= Number(bytes[start] === 10);
    const line = bytes.subarray(start, bytes.indexOf(10, start));
    return JSON.parse(`{${new TextDecoder().decode(line)}}`);
  };
}

/** @param {string} selector */
function takePacked(selector) {
  const holder = find(selector);
  holder.remove();
  return holder.dataset.packed ?? '';
}

/**
 * Has a worker unpack a part, as soon as the browser has read that far.
 * @template {'readSamples' | 'readTimeline'} Reader
 * @param {string} script the address of the page's own
 * @param {string} id of the element that holds the part, and of the event that follows that
 * @param {Reader} reader
 * @returns {Promise<ReturnType<Unpack[Reader]>>}
 */
function unpackAside(script, id, reader) {
  const worker = new Worker(script);
  document.addEventListener(id, () => worker.postMessage({ reader, packed: takePacked(`#${id}`) }));
  return new Promise((resolve, reject) => {
    worker.onerror = ({ message }) => reject(message ?? 'its worker did not start');
    worker.onmessage = ({ data: { value, fault } }) => (fault ? reject(fault) : resolve(value));
  });
}

/**
 * Call it while the page's script first runs. It never ends if the file is cut short.
 * @returns {Promise<Data>}
 */
export async function readData() {
  const source = new Blob([document.currentScript?.textContent ?? ''], { type: 'text/javascript' });
  const script = URL.createObjectURL(source);
  /** @type {Promise<Tables>} */
  const json = new Promise((resolve) => {
    document.addEventListener('DOMContentLoaded', () => {
      if (find('#data')) resolve(unpack(takePacked('#data')).json());
    });
  });
  const [samples, { spans, flows, points }, tables] = await Promise.all([
    unpackAside(script, 'sample-data', 'readSamples'),
    unpackAside(script, 'timeline-data', 'readTimeline'),
    json,
  ]);
  setUnit(tables.unit);
  for (const context of tables.contexts) {
    const waker = tables.wakers[context.woken_by - 1];
    Object.assign(context, tables.owners[context.owner], {
      waker: waker ? nameOfWaker(waker) : '[not blocked]',
    });
  }
  for (const [at, counter] of tables.counters.entries()) Object.assign(counter, points[at]);
  // How long each sample is drawn.
  const { ns } = samples.samples;
  const extents = tables.unit === 'nanoseconds' ? ns : ns.map(() => tables.runs[0].period);
  return { ...tables, ...samples, spans, flows, extents, argumentsOf: argumentReader() };
}
