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
 * @property {Uint32Array[]} spanRows no two spans of a row overlap
 * @property {Uint32Array[]} asyncRows
 * @property {number} undrawn the spans that found no row
 * @property {import('./data.js').Counter[]} counters
 */

const MOST_ROWS = 32;

/** @type {Grouping[]} */
export const GROUPINGS = ['isolate', 'thread', 'process'];

/**
 * Threads that wait for each other within one isolate, as Python's do, need tracks of their own.
 * @param {Data} data
 * @returns {Grouping}
 */
export function usualGrouping({ contexts, owners, wakers }) {
  const isWithinIsolate =
    wakers.length > 0 &&
    contexts.some(({ woken_by, strand, thread_strand }) => {
      const waker = owners[wakers[woken_by - 1]?.owner ?? -1];
      return waker?.strand === strand && waker.thread_strand !== thread_strand;
    });
  return isWithinIsolate ? 'thread' : 'isolate';
}

/**
 * Each span takes the first row of its track that is free, and so stands below those that it lies
 * in. Returns the spans' rows, counting across all tracks from 1; 0 is for those that found none.
 * @param {Data['spans']} spans
 * @param {Int32Array} trackOf by owner
 * @param {number[][]} rows filled by twice the track, plus 1 for async work
 * @param {Uint32Array} undrawn filled by track
 */
function chooseRows({ group, owner, begin, end }, trackOf, rows, undrawn) {
  const rowOf = new Uint32Array(group.length);
  const ends = [-Infinity];
  for (let span = 0; span < rowOf.length; ++span) {
    const own = rows[2 * trackOf[owner[span]] + (group[span] & 1)];
    let at = 0;
    while (at < own.length && ends[own[at]] > begin[span]) ++at;
    if (at === MOST_ROWS) {
      ++undrawn[trackOf[owner[span]]];
      continue;
    }
    if (at === own.length) own.push(ends.length);
    ends[own[at]] = end[span];
    rowOf[span] = own[at];
  }
  return rowOf;
}

/**
 * @param {Data['spans']} spans
 * @param {Int32Array} trackOf by owner
 * @param {Track[]} tracks by id
 */
function addSpans(spans, trackOf, tracks) {
  const rows = Array.from({ length: 2 * tracks.length }, () => /** @type {number[]} */ ([]));
  const undrawn = new Uint32Array(tracks.length);
  const rowOf = chooseRows(spans, trackOf, rows, undrawn);
  const count = 1 + rows.flat().length;
  const members = groupIndices(rowOf, Int32Array.from(Array(count).keys()), count);
  for (const track of tracks) {
    track.spanRows = rows[2 * track.id].map((row) => members[row]);
    track.asyncRows = rows[2 * track.id + 1].map((row) => members[row]);
    track.undrawn = undrawn[track.id];
  }
}

/**
 * Threads that work for no isolate have tracks of their own among those of the isolates.
 * @param {import('./data.js').Owner} owner
 * @param {Grouping} grouping
 */
function identify({ isolate, thread, process, strand, thread_strand }, grouping) {
  if (grouping === 'process') return { key: process, name: process, filter: { process } };
  if (grouping === 'thread') return { key: thread_strand, name: thread, filter: { thread } };
  if (strand === thread_strand) return { key: strand, name: thread, filter: { thread, isolate } };
  return { key: strand, name: isolate, filter: { isolate, process } };
}

/**
 * Those with most CPU time first.
 * @param {Data} data
 * @param {Grouping} grouping
 */
export function makeTracks(data, grouping) {
  const { owners, contexts } = data;
  const ofLosses = contexts.find(({ lost }) => lost)?.owner;
  const processes = new Set(
    owners.filter((_, at) => at !== ofLosses).map(({ process }) => process),
  );
  const hasProcesses = processes.size > 1;
  /** @type {Map<string | number, Track>} */
  const byKey = new Map();
  /** @type {(key: string | number, name: string, hint: string, filter: import('./address.js').State) => Track} */
  const trackOf = (key, name, hint, filter) => {
    const track = byKey.get(key) ?? {
      ...{ id: byKey.size, name, hint, filter, running: 0, undrawn: 0, owners: new Set() },
      ...{ contexts: [], spanRows: [], asyncRows: [], counters: [] },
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
  contexts.forEach(({ lost, owner, state }, at) => {
    const track = lost ? trackOf(-1, '[lost]', '', {}) : ofOwner[owner];
    track.contexts.push(at);
    if (state === 'running' && !lost) track.running += data.wholes.ns[at];
  });
  for (const counter of data.counters) ofOwner[counter.owner[0]].counters.push(counter);

  const tracks = [...byKey.values()];
  addSpans(
    data.spans,
    Int32Array.from(ofOwner, ({ id }) => id),
    tracks,
  );
  /** @param {Track} track */
  const lines = ({ spanRows, asyncRows, counters }) =>
    spanRows.length + asyncRows.length + counters.length;
  const hasFlows = new Uint8Array(tracks.length);
  for (const ends of [data.flows.sender, data.flows.receiver]) {
    for (const owner of ends) hasFlows[ofOwner[owner].id] = 1;
  }
  return tracks
    .filter((track) => track.contexts.length + lines(track) + hasFlows[track.id] > 0)
    .sort((a, b) => b.running - a.running || lines(b) - lines(a));
}
