// Sorts samples, spans and counters into the timeline's tracks, and a track's spans into rows.
import { groupIndices } from './arrays.js';

/**
 * @typedef {import('./data.js').Data} Data
 * @typedef {'isolate' | 'thread' | 'process'} Grouping
 *
 * @typedef {object} Track
 * @property {number} id the same in every load of the page
 * @property {string} name
 * @property {string} hint
 * @property {import('./address.js').State} filter chooses it alone
 * @property {number[]} contexts
 * @property {Set<import('./data.js').Owner>} owners
 * @property {number} running its CPU time
 * @property {Uint32Array} samples in the order of time
 * @property {Uint32Array[]} spanRows no two spans of a row overlap
 * @property {Uint32Array[]} asyncRows
 * @property {number} undrawn the spans that found no row
 * @property {import('./data.js').Counter[]} counters
 */

const MOST_ROWS = 32;

/**
 * Each span takes the first row that is free, and so stands below those that it lies in.
 * @param {Data['spans']} spans
 * @param {Uint32Array} some in the order in which they begin
 */
function packRows({ group, begin, end }, some) {
  const rowOf = new Uint8Array(some.length);
  const ends = new Float64Array(2 * MOST_ROWS);
  for (let at = 0; at < some.length; ++at) {
    const span = some[at];
    let row = (group[span] & 1) * MOST_ROWS;
    const limit = row + MOST_ROWS;
    while (row < limit && ends[row] > begin[span]) ++row;
    if (row < limit) ends[row] = end[span];
    rowOf[at] = row < limit ? row : ends.length;
  }
  const count = ends.length + 1;
  const rows = groupIndices(rowOf, Int32Array.from(Array(count).keys()), count);
  for (const row of rows) {
    for (let at = 0; at < row.length; ++at) row[at] = some[row[at]];
  }
  /** @param {number} first */
  const used = (first) => rows.slice(first, first + MOST_ROWS).filter((row) => row.length > 0);
  return { spanRows: used(0), asyncRows: used(MOST_ROWS), undrawn: rows[ends.length].length };
}

/**
 * Threads that work for no isolate have tracks of their own among those of the isolates.
 * @param {import('./data.js').Owner} owner
 * @param {Grouping} grouping
 */
function identify({ isolate, thread, process, lane, thread_lane }, grouping) {
  if (grouping === 'process') return { key: process, name: process, filter: { process } };
  if (grouping === 'thread') return { key: thread_lane, name: thread, filter: { thread } };
  if (lane === thread_lane) return { key: lane, name: thread, filter: { thread, isolate } };
  return { key: lane, name: isolate, filter: { isolate, process } };
}

/**
 * Those with most CPU time first.
 * @param {Data} data
 * @param {Grouping} grouping
 * @param {Float64Array} times by context
 */
export function makeTracks(data, grouping, times) {
  const { owners, contexts } = data;
  const hasProcesses = owners.some(({ process }) => process !== owners[0].process);
  /** @type {Map<string | number, Track>} */
  const byKey = new Map();
  /** @type {(key: string | number, name: string, hint: string, filter: import('./address.js').State) => Track} */
  const trackOf = (key, name, hint, filter) => {
    const track = byKey.get(key) ?? {
      ...{ id: byKey.size, name, hint, filter, running: 0, undrawn: 0, owners: new Set() },
      ...{ contexts: [], samples: new Uint32Array(), spanRows: [], asyncRows: [], counters: [] },
    };
    byKey.set(key, track);
    return track;
  };
  const ofOwner = owners.map((owner) => {
    const { key, name, filter } = identify(owner, grouping);
    const isOneOfMany = hasProcesses && grouping !== 'process';
    const track = trackOf(key, name, isOneOfMany ? owner.process : '', filter);
    if (!hasProcesses && grouping !== 'process') delete track.filter.process;
    track.owners.add(owner);
    return track;
  });
  const ofContext = Int32Array.from(contexts, ({ lost, owner, state }, at) => {
    const track = lost ? trackOf(-1, '[lost]', '', {}) : ofOwner[owner];
    track.contexts.push(at);
    if (state === 'running' && !lost) track.running += times[at];
    return track.id;
  });
  for (const counter of data.counters) ofOwner[counter.owner].counters.push(counter);

  const samples = groupIndices(data.samples.context, ofContext, byKey.size);
  const ids = Int32Array.from(ofOwner, ({ id }) => id);
  const spans = groupIndices(data.spans.owner, ids, byKey.size);
  for (const track of byKey.values()) {
    track.samples = samples[track.id];
    if (spans[track.id].length > 0) Object.assign(track, packRows(data.spans, spans[track.id]));
  }
  return [...byKey.values()]
    .filter(({ id, counters }) => samples[id].length + spans[id].length + counters.length > 0)
    .sort((a, b) => b.running - a.running || spans[b.id].length - spans[a.id].length);
}
