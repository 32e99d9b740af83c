// The figures of `isoprof report --by span` and `--slowest`, for the spans that a choice lets through.
import { firstAtLeast, firstWhere, groupIndices, selectRank } from './arrays.js';
import { strandOfSpan } from './cover.js';
import { longestTicks } from './selection.js';

/**
 * @typedef {import('./selection.js').Choice} Choice
 * @typedef {{count: number, total: number, p50: number, p99: number, max: number, cpu: number}} SpanFigures
 */

/**
 * By span: its duration within the range, or -1 if it does not pass.
 * @param {Choice} choice
 */
export function spanDurations(choice) {
  const { owners, spans } = choice.data;
  const { owner, begin, end } = spans;
  const { from, to } = choice.range ?? { from: -Infinity, to: Infinity };
  const admitted = Uint8Array.from(owners, (each) => Number(choice.admits(each)));
  const inside = choice.cover?.follow();
  const durations = new Float64Array(owner.length).fill(-1);
  for (let span = 0; span < owner.length && begin[span] < to; ++span) {
    if (!admitted[owner[span]] || (end[span] <= from && begin[span] < from)) continue;
    if (inside && !inside.holds(owners[owner[span]], begin[span], end[span])) continue;
    durations[span] = Math.min(end[span], to) - Math.max(begin[span], from);
  }
  return durations;
}

/** One strand's CPU time up to any moment. */
class CpuClock {
  /** The first tick that the latest question could concern. */
  #cursor = 0;

  /**
   * @param {import('./data.js').Data} data
   * @param {Uint32Array} samples those that ran in the strand
   * @param {number} longestTick
   */
  constructor({ samples: { time, ns } }, samples, longestTick) {
    this.times = new Float64Array(samples.length);
    this.sums = new Float64Array(samples.length + 1);
    const long = [];
    for (let at = 0; at < samples.length; ++at) {
      const weight = ns[samples[at]];
      this.times[at] = time[samples[at]];
      this.sums[at + 1] = this.sums[at] + (weight <= longestTick ? weight : 0);
      if (weight > longestTick) long.push([this.times[at] - weight, 1], [this.times[at], -1]);
    }
    // The time of long samples grows along a line, which bends where one begins or ends.
    let last = { time: 0, ns: 0, slope: 0 };
    this.bends = long
      .sort((a, b) => a[0] - b[0])
      .map(([moment, change]) => {
        const ns = last.ns + last.slope * (moment - last.time);
        last = { time: moment, ns, slope: last.slope + change };
        return last;
      });
  }

  /** @param {number} moment no later question may be about an earlier one */
  advance(moment) {
    this.#cursor = firstAtLeast(this.times, moment, this.#cursor);
  }

  /** @param {number} moment */
  before(moment) {
    const ticks = this.sums[firstAtLeast(this.times, moment, this.#cursor)];
    return this.bends.length === 0 ? ticks : ticks + this.#longBefore(moment);
  }

  /** @param {number} moment */
  #longBefore(moment) {
    const { bends } = this;
    if (moment <= bends[0].time) return 0;
    const bend = bends[firstWhere(0, bends.length, (at) => bends[at].time >= moment) - 1];
    return bend.ns + bend.slope * (moment - bend.time);
  }
}

/**
 * Returns a function that gives a strand's clock.
 * @param {Choice} choice
 */
function cpuClocks({ data, passes }) {
  const strands = data.owners.reduce((most, { strand }) => Math.max(most, strand + 1), 0);
  const longestTick = 2 * data.runs[0].period;
  const ticks = longestTicks(data);
  /** @param {'strand' | 'thread_strand'} key */
  const samplesBy = (key) => {
    const strandOf = Int32Array.from(data.contexts, (context, at) =>
      passes[at] && ticks[at] === longestTick ? context[key] : -1,
    );
    return groupIndices(data.samples.context, strandOf, strands);
  };
  const threadStrands = new Set(data.owners.map(({ thread_strand }) => thread_strand));
  /** @type {Partial<Record<'strand' | 'thread_strand', Uint32Array[]>>} */
  const samples = {};
  /** @type {CpuClock[]} */
  const clocks = new Array(strands);
  return (/** @type {number} */ strand) => {
    if (clocks[strand]) return clocks[strand];
    const key = threadStrands.has(strand) ? 'thread_strand' : 'strand';
    samples[key] ??= samplesBy(key);
    clocks[strand] = new CpuClock(data, samples[key][strand], longestTick);
    return clocks[strand];
  };
}

/**
 * By group. A sample that is inside several spans of a group counts once.
 * @param {Choice} choice
 * @param {Float64Array} durations
 */
function cpuTimes(choice, durations) {
  const { data } = choice;
  const { group, begin } = data.spans;
  const clockOf = cpuClocks(choice);
  const from = choice.range?.from ?? 0;
  const times = new Float64Array(2 * data.span_names.length);
  /** @type {Map<number, {end: number}>[]} by strand and group, how far the spans have reached */
  const reached = [];
  for (let span = 0; span < durations.length; ++span) {
    if (durations[span] <= 0) continue;
    const strand = strandOfSpan(data, span);
    const start = Math.max(begin[span], from);
    const end = start + durations[span];
    reached[strand] ??= new Map();
    let earlier = reached[strand].get(group[span]);
    if (!earlier) {
      earlier = { end: start };
      reached[strand].set(group[span], earlier);
    }
    if (end <= earlier.end) continue;
    const clock = clockOf(strand);
    clock.advance(start);
    times[group[span]] += clock.before(end) - clock.before(Math.max(start, earlier.end));
    earlier.end = end;
  }
  return times;
}

/**
 * Puts the durations of those that pass side by side, group after group.
 * @param {Uint32Array} group by span
 * @param {Float64Array} durations
 * @param {number} groups
 */
function groupDurations(group, durations, groups) {
  const starts = new Uint32Array(groups + 2);
  const [totals, longest] = [new Float64Array(groups), new Float64Array(groups)];
  const grouped = new Float64Array(group.length);
  const all = { starts, grouped, totals, longest };
  for (let span = 0; span < group.length; ++span) {
    if (durations[span] >= 0) ++starts[group[span] + 2];
  }
  for (let at = 1; at < starts.length; ++at) starts[at] += starts[at - 1];
  for (let span = 0; span < group.length; ++span) {
    const duration = durations[span];
    if (duration < 0) continue;
    grouped[starts[group[span] + 1]++] = duration;
    totals[group[span]] += duration;
    if (duration > longest[group[span]]) longest[group[span]] = duration;
  }
  return all;
}

/**
 * @param {Choice} choice
 * @returns {Map<number, SpanFigures>} by group
 */
export function spanFigures(choice) {
  const durations = spanDurations(choice);
  const cpu = cpuTimes(choice, durations);
  const { starts, grouped, totals, longest } = groupDurations(
    choice.data.spans.group,
    durations,
    cpu.length,
  );
  const figures = new Map();
  for (let at = 0; at < cpu.length; ++at) {
    const values = grouped.subarray(starts[at], starts[at + 1]);
    if (values.length === 0) continue;
    const [middle, high] = [50, 99].map((share) => Math.ceil((values.length * share) / 100) - 1);
    const p50 = selectRank(values, middle);
    const p99 = selectRank(values.subarray(middle), high - middle);
    const count = values.length;
    figures.set(at, { count, total: totals[at], p50, p99, max: longest[at], cpu: cpu[at] });
  }
  return figures;
}

/**
 * The longest first.
 * @param {Float64Array} durations
 * @param {(span: number) => boolean} wanted
 * @param {number} count
 */
export function slowestSpans(durations, wanted, count) {
  /** @type {number[]} */
  let spans = [];
  const longest = () => spans.sort((a, b) => durations[b] - durations[a] || a - b).slice(0, count);
  for (let span = 0, least = -1; span < durations.length; ++span) {
    if (durations[span] <= least || !wanted(span) || spans.push(span) < 2 * count) continue;
    spans = longest();
    least = durations[spans[count - 1]];
  }
  return longest();
}
