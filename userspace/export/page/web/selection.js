// What the filters, the range and the picked stretch let through, by the rules of `isoprof report`.
import { numbersIn, rangeIn } from './address.js';
import { firstAtLeast } from './arrays.js';
import { Cover, strandOfSpan } from './cover.js';
import { STATE_NAMES } from './palette.js';

/**
 * @typedef {import('./data.js').Data} Data
 * @typedef {import('./data.js').Dimension} Dimension
 *
 * @typedef {import('./data.js').Range & {strand: number, span?: number, stall?: number}} Pick
 *   a stretch of one thread or isolate: a span, a stall or a call in the flame chart
 *
 * @typedef {object} Tally
 * @property {Float64Array[]} byStack of the samples that pass, for each of statesOf()
 * @property {Float64Array} byContext of all the samples in the chosen time, whatever the lists say
 * @property {number} samples
 */

/** @type {[Dimension, string][]} */
export const DIMENSIONS = [
  ['isolate', 'Isolate'],
  ['thread', 'Thread'],
  ['process', 'Process'],
  ['state', 'State'],
  ['waker', 'Woken by'],
  ['fate', 'Memory'],
  ['vm_tag', 'VM tag'],
  ['user_tag', 'User tag'],
];

/**
 * Those that any sample has, and "running" always.
 * @param {Data} data
 */
export function statesOf({ contexts }) {
  const offCpu = Object.keys(STATE_NAMES).filter((name) =>
    contexts.some(({ state }) => state === name),
  );
  return ['running', ...offCpu];
}

/**
 * As in a report, a tick stands for its moment, and anything longer for the time before it.
 * @param {Data} data
 * @returns {Float64Array} by context, the most that a tick weighs
 */
export function longestTicks({ contexts, runs, unit }) {
  return Float64Array.from(contexts, ({ run, state, lost }) =>
    lost || unit !== 'nanoseconds' ? Infinity : state === 'running' ? 2 * runs[run].period : 0,
  );
}

/**
 * @param {Data} data
 * @param {string} value span-N, stall-N or STRAND.FROM.TO
 * @returns {Pick | null}
 */
export function pickIn(data, value = '') {
  const [, kind, number] = /^(span|stall)-(\d+)$/.exec(value) ?? [];
  const at = Number(number);
  if (kind === 'span' && at < data.span_count) {
    const { begin, end } = data.spans;
    return { span: at, strand: strandOfSpan(data, at), from: begin[at], to: end[at] };
  }
  if (kind === 'stall' && at < data.stalls.length) {
    const { owner, from, to } = data.stalls[at];
    return { stall: at, strand: data.owners[owner].thread_strand, from, to };
  }
  const [strand, from, to] = numbersIn(value);
  return from < to ? { strand, from, to } : null;
}

export class Choice {
  /**
   * @param {Data} data
   * @param {import('./address.js').State} state
   */
  constructor(data, state) {
    this.data = data;
    this.state = state;
    this.chosen = DIMENSIONS.map(([key]) => key).filter((key) => state[key] !== undefined);
    this.range = rangeIn(state.range);
    this.pick = pickIn(data, state.pick);
    this.cover = state.span === undefined ? null : new Cover(data, state.span);
    /** By context. Lost samples are nobody's, so they pass, as they do in a report. */
    this.passes = Uint8Array.from(data.contexts, (context) =>
      Number(context.lost || this.admits(context)),
    );
    this.hasNames = this.chosen.length > 0 || this.cover !== null || this.pick !== null;
    this.narrows = this.hasNames || this.range !== null;
  }

  /**
   * Whether the lists let it through. A list that does not apply to it does.
   * @param {Partial<Record<Dimension, string>>} names
   * @param {Dimension} [except]
   */
  admits(names, except) {
    return this.chosen.every(
      (key) => key === except || names[key] === undefined || names[key] === this.state[key],
    );
  }

  /**
   * A pick takes the place of the range.
   * @param {number} run
   * @returns {Tally}
   */
  tally(run) {
    const { data, pick, passes } = this;
    const { contexts, stacks } = data;
    const states = statesOf(data);
    const sums = new Float64Array(states.length * stacks);
    /** @param {import('./data.js').Context} each */
    const isInStrand = (each) =>
      each.run === run &&
      (!pick || each.lost || each.strand === pick.strand || each.thread_strand === pick.strand);
    const counts = contexts.map((each, at) => passes[at] && isInStrand(each));
    const starts = Int32Array.from(contexts, ({ state }, at) =>
      counts[at] ? states.indexOf(state) * stacks : -1,
    );
    const range = pick ?? this.range;
    const { ns, pieces } =
      range || this.cover
        ? addInside(data, range, this.cover, starts, sums)
        : addAll(data, starts, sums);
    const byContext = ns.map((time, at) => (isInStrand(contexts[at]) ? time : 0));
    const samples = pieces.reduce(
      (sum, count, at) => sum + (counts[at] && !contexts[at].lost ? count : 0),
      0,
    );
    const byStack = states.map((_, at) => sums.subarray(at * stacks, (at + 1) * stacks));
    return { byStack, byContext, samples };
  }
}

/**
 * Adds the times of samples to those of their stacks.
 * @param {Data} data
 * @param {Int32Array} starts by context, where its stacks start in `sums`; -1 if it does not pass
 * @param {Float64Array} sums
 * @returns {{ns: Float64Array, pieces: Float64Array}} by context, even of those that do not pass
 */
function addAll({ samples: { context, stack, ns }, wholes }, starts, sums) {
  for (let at = 0; at < ns.length; ++at) {
    const start = starts[context[at]];
    if (start >= 0) sums[start + stack[at]] += ns[at];
  }
  return wholes;
}

/**
 * The same as addAll, for what lies inside both a range and a cover.
 * @param {Data} data
 * @param {import('./data.js').Range | null} range
 * @param {Cover | null} cover
 * @param {Int32Array} starts
 * @param {Float64Array} sums
 */
function addInside(data, range, cover, starts, sums) {
  const [byContext, pieces] = [new Float64Array(starts.length), new Float64Array(starts.length)];
  const totals = { ns: byContext, pieces };
  const { context, stack, time, ns } = data.samples;
  const { from, to } = range ?? { from: -Infinity, to: Infinity };
  const longestTick = longestTicks(data);
  const inside = cover?.follow();
  for (let at = firstAtLeast(time, from, 0); at < time.length; ++at) {
    const whose = context[at];
    const isTick = ns[at] <= longestTick[whose];
    if (isTick && time[at] >= to) continue;
    const end = Math.min(time[at], to);
    let weight = isTick ? ns[at] : end - Math.max(time[at] - ns[at], from);
    let count = 1;
    if (!isTick && weight <= 0) continue;
    if (inside && !data.contexts[whose].lost) {
      const owner = data.contexts[whose];
      if (isTick && !inside.holds(owner, end, end + 1)) continue;
      if (!isTick) ({ ns: weight, pieces: count } = inside.overlap(owner, end - weight, end));
    }
    if (starts[whose] >= 0) sums[starts[whose] + stack[at]] += weight;
    byContext[whose] += weight;
    pieces[whose] += count;
  }
  return totals;
}
