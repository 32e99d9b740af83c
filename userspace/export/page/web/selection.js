// What the filters, the range and the picked stretch let through, by the rules of `isoprof report`.
import { numbersIn, rangeIn } from './address.js';
import { firstWhere } from './arrays.js';
import { Cover, laneOfSpan } from './cover.js';
import { STATE_NAMES } from './palette.js';

/**
 * @typedef {import('./data.js').Data} Data
 * @typedef {import('./data.js').Dimension} Dimension
 *
 * @typedef {import('./data.js').Range & {lane: number, span?: number, stall?: number}} Pick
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
export function longestTicks({ contexts, runs }) {
  return Float64Array.from(contexts, ({ run, state, lost }) =>
    lost ? Infinity : state === 'running' ? 2 * runs[run].period : 0,
  );
}

/**
 * @param {Data} data
 * @param {string} value span-N, stall-N or LANE.FROM.TO
 * @returns {Pick | null}
 */
export function pickIn(data, value = '') {
  const [, kind, number] = /^(span|stall)-(\d+)$/.exec(value) ?? [];
  const at = Number(number);
  if (kind === 'span' && at < data.span_count) {
    const { begin, end } = data.spans;
    return { span: at, lane: laneOfSpan(data, at), from: begin[at], to: end[at] };
  }
  if (kind === 'stall' && at < data.stalls.length) {
    const { owner, from, to } = data.stalls[at];
    return { stall: at, lane: data.owners[owner].thread_lane, from, to };
  }
  const [lane, from, to] = numbersIn(value);
  return from < to ? { lane, from, to } : null;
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
    const { data, pick, cover, passes } = this;
    const { context, stack, time, ns } = data.samples;
    const range = pick ?? this.range;
    const { from, to } = range ?? { from: -Infinity, to: Infinity };
    const counts = Uint8Array.from(data.contexts, (each) =>
      Number(
        each.run === run &&
          (!pick || each.lost || each.lane === pick.lane || each.thread_lane === pick.lane),
      ),
    );
    const kept = Uint8Array.from(data.contexts, ({ lost }) => Number(!lost));
    const longestTick = longestTicks(data);
    const inside = cover?.follow();
    const states = statesOf(data);
    const starts = Uint32Array.from(
      data.contexts,
      ({ state }) => states.indexOf(state) * data.stacks,
    );
    const sums = new Float64Array(states.length * data.stacks);
    const byContext = new Float64Array(counts.length);
    let samples = 0;
    const first = range ? firstWhere(0, time.length, (at) => time[at] >= from) : 0;
    for (let at = first; at < time.length; ++at) {
      const whose = context[at];
      if (!counts[whose]) continue;
      const isTick = ns[at] <= longestTick[whose];
      if (isTick && time[at] >= to) continue;
      const end = Math.min(time[at], to);
      let weight = isTick ? ns[at] : end - Math.max(time[at] - ns[at], from);
      if (weight <= 0 && !isTick) continue;
      let pieces = kept[whose];
      if (inside && pieces) {
        const owner = data.contexts[whose];
        if (isTick) pieces = Number(inside.hasMoment(owner, end));
        else [weight, pieces] = inside.overlap(owner, end - weight, end);
        if (pieces === 0) continue;
      }
      byContext[whose] += weight;
      if (!passes[whose]) continue;
      sums[starts[whose] + stack[at]] += weight;
      samples += pieces;
    }
    const byStack = states.map((_, at) => sums.subarray(at * data.stacks, (at + 1) * data.stacks));
    return { byStack, byContext, samples };
  }
}
