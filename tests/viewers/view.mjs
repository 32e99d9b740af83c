// What a viewer understood of a trace, in one form for all viewers.

/**
 * @typedef {object} Sample
 * @property {string[]} stack function names, from the leaf up
 * @property {number} time_us
 *
 * @typedef {object} Track
 * @property {number} pid
 * @property {string} name
 * @property {Sample[]} samples in time order, the idle ones too
 * @property {string[]} spans
 *
 * @typedef {object} View
 * @property {Track[]} tracks
 * @property {string[]} warnings
 * @property {number} arrows the flows whose two ends it has linked
 */

/**
 * The samples that stand for work, each lasting until the next, as viewers draw them.
 * @param {Track[]} tracks
 */
export function busySamples(tracks) {
  return tracks
    .flatMap(({ samples }) =>
      samples.map(({ stack, time_us }, i) => ({
        stack,
        seconds: ((samples[i + 1]?.time_us ?? time_us) - time_us) / 1e6,
      })),
    )
    .filter(({ stack }) => stack[0] !== '(idle)' && stack[0] !== '[lost]');
}

/**
 * @param {Track[]} tracks
 * @param {string} name
 * @returns {{count: number, seconds: number}} of the samples in that function and its callees
 */
export function totalOf(tracks, name) {
  const samples = busySamples(tracks).filter(({ stack }) => stack.includes(name));
  return { count: samples.length, seconds: samples.reduce((sum, s) => sum + s.seconds, 0) };
}
