// A track's flame chart: its samples in the order of time, callers above their callees. Samples
// that follow each other under the same call are one box.
import { numbersText } from './address.js';
import { firstWhere, groupIndices } from './arrays.js';
import { formatDuration, formatWeight, sourceOf, WEIGHT_TITLES } from './format.js';
import { colour, colourOfCode } from './palette.js';
import { BOX_ROW, paintBox } from './timeline_box.js';

const MOST_CHART_ROWS = 64;
// The chart is as deep as this share of the samples, so that one deep stack does not stretch it.
const SHARE_SHOWN_WHOLE = 0.98;
// Of the samples in this many pixels, one is painted.
const CHART_STEP = 3;

/**
 * A chart can show one thing at a time: an isolate's mutator, or else the busiest thread.
 * @param {import('./data.js').Data} data
 * @param {import('./tracks.js').Track} track
 */
function chartedSamples({ contexts, samples: { context }, wholes }, track) {
  const owners = [...track.owners];
  const isIsolate = owners.every(({ strand }) => strand === owners[0].strand);
  const key = isIsolate ? 'strand' : 'thread_strand';
  /** @type {Map<number, number>} */
  const running = new Map();
  for (const at of track.contexts) {
    const { [key]: strand, state } = contexts[at];
    running.set(strand, (running.get(strand) ?? 0) + (state === 'running' ? wholes.ns[at] : 0));
  }
  const [[strand]] = [...running].sort((a, b) => b[1] - a[1]);
  const hasMutator = isIsolate && track.contexts.some((at) => !contexts[at].helper);
  const charted = track.contexts.filter(
    (at) => contexts[at][key] === strand && !(hasMutator && contexts[at].helper),
  );
  const groupOf = new Int32Array(contexts.length).fill(-1);
  for (const at of charted) groupOf[at] = 0;
  const label = running.size > 1 ? owners.find((each) => each[key] === strand)?.thread : 'samples';
  const threads = new Set(charted.map((at) => contexts[at].thread_strand));
  return {
    samples: groupIndices(context, groupOf, 1)[0].slice(),
    strand: threads.size === 1 ? [...threads][0] : strand,
    label,
  };
}

/**
 * @param {import('./calls.js').Calls} calls
 * @param {Uint32Array} leaves by stack
 * @param {import('./tracks.js').Track} track it must have samples and owners
 * @returns {import('./timeline_lines.js').Line}
 */
export function chartLine({ data, depth, parent }, leaves, track) {
  const { code, functions } = data;
  const { context, stack, time, ns } = data.samples;
  const { samples, strand, label } = chartedSamples(data, track);
  const widestGap = 1.5 * data.runs[0].period;
  /** @param {number} at */
  const leafAt = (at) => leaves[stack[samples[at]]];
  /** @param {number} at */
  const endAt = (at) => time[samples[at]] + 1;
  /** @param {number} at */
  const beginAt = (at) =>
    Math.max(time[samples[at]] - data.extents[samples[at]], at ? endAt(at - 1) : 0);

  const deep = new Uint32Array(MOST_CHART_ROWS + 1);
  for (let at = 0; at < samples.length; ++at) ++deep[Math.min(depth[leafAt(at)], MOST_CHART_ROWS)];
  let rows = MOST_CHART_ROWS;
  for (let cut = deep[rows]; rows > 1 && cut <= (1 - SHARE_SHOWN_WHOLE) * samples.length; )
    cut += deep[--rows];

  /** @type {(at: number, row: number) => number} the node, or 0 */
  const nodeAt = (at, row) => {
    let node = leafAt(at);
    while (depth[node] > row + 1) node = parent[node];
    return depth[node] === row + 1 ? node : 0;
  };

  return {
    height: rows * BOX_ROW,
    label,
    paint(pen, { from, scale, width, height, choice, matches }, top) {
      // For each row, the box that is still growing: its node, negated if filtered, and its left.
      const [open, lefts] = [new Int32Array(rows), new Float64Array(rows)];
      let right = -Infinity;
      /** @param {number} row */
      const close = (row) => {
        const [node, y] = [open[row], top + row * BOX_ROW];
        open[row] = 0;
        if (node === 0 || y < -BOX_ROW || y > height) return;
        const id = code[Math.abs(node)];
        const isFaded = node < 0 || (matches && !matches[id]);
        const fill = isFaded
          ? colour('faded')
          : matches
            ? colour('match')
            : colourOfCode(functions[id]);
        const gap = Number(right - lefts[row] > CHART_STEP);
        paintBox(pen, lefts[row], right - gap, y, BOX_ROW, fill, functions[id].name);
      };
      const closeFrom = (/** @type {number} */ first) => {
        for (let row = first; row < rows && open[row] !== 0; ++row) close(row);
      };
      for (let at = 0, reached = from; ; ++at) {
        const skipped = at;
        at = firstWhere(at, samples.length, (each) => endAt(each) > reached);
        let left = at < samples.length ? Math.round((beginAt(at) - from) * scale) : width;
        if (left >= width) break;
        const isJoined = at > 0 && right > -Infinity && beginAt(at) - endAt(at - 1) <= widestGap;
        if (isJoined && (at === skipped || left - right < CHART_STEP)) left = right;
        else if (left > right) closeFrom(0);
        else left = right;
        const sign = choice.passes[context[samples[at]]] ? 1 : -1;
        let node = leafAt(at);
        while (depth[node] > rows) node = parent[node];
        closeFrom(depth[node]);
        for (; node !== 0 && open[depth[node] - 1] !== sign * node; node = parent[node]) {
          close(depth[node] - 1);
          open[depth[node] - 1] = sign * node;
          lefts[depth[node] - 1] = left;
        }
        const least = at > skipped ? CHART_STEP : 1;
        right = Math.min(width + 1, Math.max(left + least, Math.round((endAt(at) - from) * scale)));
        reached = from + (right + 0.5) / scale;
      }
      closeFrom(0);
    },
    hit({ scale }, moment, y) {
      const row = Math.floor(y / BOX_ROW);
      let first = firstWhere(0, samples.length, (at) => endAt(at) > moment);
      if (first === samples.length) return null;
      if (beginAt(first) - moment > Math.max(widestGap, CHART_STEP / scale)) return null;
      const node = nodeAt(first, row);
      if (node === 0) return null;
      /** @param {number} at */
      const isJoined = (at) =>
        at > 0 && at < samples.length && beginAt(at) - endAt(at - 1) <= widestGap;
      let last = first;
      while (isJoined(first) && nodeAt(first - 1, row) === node) --first;
      while (isJoined(last + 1) && nodeAt(last + 1, row) === node) ++last;
      const entry = functions[code[node]];
      const weight = samples.subarray(first, last + 1).reduce((sum, at) => sum + ns[at], 0);
      const { woken_by, waker } = data.contexts[context[samples[last]]];
      /** @type {[string, string][]} */
      const facts = [
        data.unit === 'nanoseconds'
          ? ['Time', formatDuration(endAt(last) - beginAt(first))]
          : [WEIGHT_TITLES[data.unit], formatWeight(weight)],
        ['Woken by', woken_by ? waker : ''],
        ['Samples', String(last - first + 1)],
        ['Source', sourceOf(entry)],
        ['Module', entry.module],
      ];
      const value = numbersText(strand, beginAt(first), endAt(last));
      return { value, description: { title: entry.name, facts } };
    },
  };
}
