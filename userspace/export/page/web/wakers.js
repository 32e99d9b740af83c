// Who ended the waits in a stretch of one thread or isolate.
import { numbersText } from './address.js';
import { firstAtLeast } from './arrays.js';

/** @typedef {import('./data.js').Data} Data */

/** @param {import('./data.js').Waker} waker */
export function nameOfWaker({ name, stack }) {
  return stack.length > 0 ? `${name}: ${stack[0]}` : name;
}

/**
 * Heaviest first, each with the time that it ended there, and the end of its last wait.
 * @param {Data} data
 * @param {import('./selection.js').Pick} pick
 */
export function wakersIn(
  { contexts, samples: { context, time, ns }, wakers },
  { strand, from, to },
) {
  /** @type {Map<number, {waker: import('./data.js').Waker, ns: number, owner: number, end: number}>} */
  const found = new Map();
  for (let at = wakers.length ? firstAtLeast(time, from, 0) : time.length; at < time.length; ++at) {
    const own = contexts[context[at]];
    const { woken_by, owner } = own;
    if (woken_by === 0 || (own.strand !== strand && own.thread_strand !== strand)) continue;
    const end = Math.min(time[at], to);
    const inside = end - Math.max(time[at] - ns[at], from);
    if (inside > 0)
      found.set(woken_by, {
        waker: wakers[woken_by - 1],
        ns: (found.get(woken_by)?.ns ?? 0) + inside,
        owner,
        end,
      });
  }
  return [...found.values()].sort((a, b) => b.ns - a.ns);
}

/**
 * The wait of a track that lies at a moment, with the neighbours that are parts of it.
 * @param {Data} data
 * @param {import('./tracks.js').Track} track
 * @param {number} moment
 * @returns {string | undefined} what picks it
 */
export function waitAt({ contexts, samples: { context, stack, time, ns }, runs }, track, moment) {
  const own = new Set(track.contexts.filter((at) => contexts[at].woken_by !== 0));
  let last = firstAtLeast(time, moment, 0);
  while (last < time.length && !(own.has(context[last]) && time[last] - ns[last] <= moment)) ++last;
  if (own.size === 0 || last === time.length) return undefined;
  let [from, to] = [time[last] - ns[last], time[last]];
  /** @param {number} at */
  const isAlike = (at) => context[at] === context[last] && stack[at] === stack[last];
  for (let at = last - 1; at >= 0 && time[at] >= from - runs[0].period; --at) {
    if (isAlike(at)) from = Math.min(from, time[at] - ns[at]);
  }
  for (let at = last + 1; at < time.length; ++at) {
    if (!isAlike(at)) continue;
    if (time[at] - ns[at] > to + runs[0].period) break;
    to = time[at];
  }
  return numbersText(contexts[context[last]].thread_strand, Math.max(from, 0), to + 1);
}
