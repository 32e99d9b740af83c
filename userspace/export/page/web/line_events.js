// A track's lines of spans and of counters. Their cost follows the pixels, not the events in view.
import { firstWhere } from './arrays.js';
import { describePick } from './details.js';
import { themed } from './dom.js';
import { formatNumber } from './format.js';
import { colour, colourOfSpan } from './palette.js';
import { pickIn } from './selection.js';
import { counterFigures } from './span_sheets.js';
import { paintBox } from './timeline_box.js';

const COUNTER_HEIGHT = 26;
// How many pixels beside a span still point at it.
const POINTER_REACH = 2;

/**
 * @param {Uint32Array} row
 * @param {number} height
 * @param {string} label
 * @returns {import('./timeline_lines.js').Line}
 */
export function spanLine(row, height, label) {
  return {
    height,
    label,
    paint(pen, scene, top) {
      const { data, from, scale, width, choice } = scene;
      const { group, owner, begin, end } = data.spans;
      const named = choice.state.span;
      // Spans too narrow to tell apart are painted as one block for each run of a colour.
      const block = { left: 0, right: -1, fill: '' };
      const paintBlock = () => paintBox(pen, block.left, block.right, top, height, block.fill, '');
      for (let at = 0, reached = from; ; ++at) {
        at = firstWhere(at, row.length, (each) => end[row[each]] >= reached);
        const left = at < row.length ? Math.floor((begin[row[at]] - from) * scale) : width;
        if (left >= width) break;
        const span = row[at];
        const right = Math.max(left + 1, Math.round((end[span] - from) * scale));
        const name = data.span_names[group[span] >> 1];
        const passes = choice.admits(data.owners[owner[span]]) && (named ?? name) === name;
        const fill = passes ? colourOfSpan(group[span]) : colour('faded', 5);
        if (right - left > 3) {
          paintBox(pen, left, Math.min(right, width + 1) - 1, top, height, fill, name);
        } else if (left <= block.right && fill === block.fill) {
          block.right = right;
        } else {
          paintBlock();
          Object.assign(block, { left, right, fill });
        }
        reached = from + (right + 0.5) / scale;
      }
      paintBlock();
    },
    hit({ data, scale }, time) {
      const { begin, end } = data.spans;
      const next = firstWhere(0, row.length, (at) => end[row[at]] >= time);
      /** @param {number} span */
      const distance = (span) => Math.max(begin[span] - time, time - end[span]) * scale;
      const near = [row[next], row[next - 1]].filter((span) => distance(span) <= POINTER_REACH);
      const value = `span-${near.sort((a, b) => distance(a) - distance(b))[0]}`;
      const pick = pickIn(data, value);
      return pick && { value, description: describePick(data, pick) };
    },
    holds: (data, { span }) =>
      span !== undefined &&
      data.spans.begin[span] >= data.spans.begin[row[0]] &&
      row[firstWhere(0, row.length, (at) => row[at] >= span)] === span,
  };
}

/**
 * The line's floor is 0, or the counter's least value if that is lower.
 * @param {import('./data.js').Counter} counter
 * @returns {import('./timeline_lines.js').Line}
 */
export function counterLine(counter) {
  const { name, time, value } = counter;
  const { least, mean, most } = counterFigures(counter, null);
  const [low, room] = [Math.min(0, least), COUNTER_HEIGHT - 4];
  return {
    height: COUNTER_HEIGHT,
    label: name,
    paint(pen, { from, scale, width }, top) {
      const floor = top + COUNTER_HEIGHT - 1;
      pen.fillStyle = colour('counter');
      let next = firstWhere(0, time.length, (at) => time[at] > from);
      for (let x = 0, since = 0, drawn = 0; x <= width; ++x) {
        // A pixel shows the highest of its values, so that no spike is missed.
        let peak = next > 0 ? value[next - 1] : -Infinity;
        for (const until = from + (x + 1) / scale; time[next] < until; ++next) {
          if (value[next] > peak) peak = value[next];
        }
        const share = (peak - low) / (most - low || 1);
        const height = x < width && peak >= low ? 1 + Math.round(share * (room - 1)) : 0;
        if (height === drawn) continue;
        pen.fillRect(since, floor - drawn, x - since, drawn);
        [since, drawn] = [x, height];
      }
      pen.fillStyle = themed('text');
      pen.fillText(`${formatNumber(least)} to ${formatNumber(most)}`, 5, top + COUNTER_HEIGHT / 2);
    },
    hit(_, moment) {
      const held = firstWhere(0, time.length, (at) => time[at] > moment) - 1;
      const figures = { Value: value[held], Least: least, Mean: mean, Most: most };
      /** @type {[string, string][]} */
      const facts = Object.entries(figures).map(([key, each]) => [key, formatNumber(each ?? 0)]);
      return held < 0 ? null : { description: { title: name, facts } };
    },
  };
}
