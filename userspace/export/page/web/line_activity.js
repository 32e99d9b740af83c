// A track's first line: bars of what it did over time, in the colours of its leaf frames and states.
import { firstAtLeast } from './arrays.js';
import { describePick } from './details.js';
import { themed } from './dom.js';
import { colour, KIND_NAMES, STATE_NAMES } from './palette.js';
import { pickIn } from './selection.js';
import { nameOfWaker, waitAt, wakersIn } from './wakers.js';

const ACTIVITY_HEIGHT = 22;
const BAR_WIDTH = 2;

/** The sums behind the bars of the tracks in view. One pass over the samples makes them all. */
export class Bars {
  /** A bar's layers from the bottom: kinds of leaf on a CPU, states off it, and what is filtered. */
  layers = [...Object.keys(KIND_NAMES), ...Object.keys(STATE_NAMES), 'faded'];
  /** @type {Map<import('./tracks.js').Track, Float64Array>} */
  #sums = new Map();
  #madeFor = '';
  #ofStack;

  /**
   * @param {import('./data.js').Data} data
   * @param {Uint32Array} leaves by stack
   */
  constructor({ functions, code }, leaves) {
    const ofFunction = Uint8Array.from(functions, ({ kind }) => this.layers.indexOf(kind));
    const ofStack = new Uint8Array(leaves.length);
    for (let at = 0; at < leaves.length; ++at) ofStack[at] = ofFunction[code[leaves[at]]];
    this.#ofStack = ofStack;
  }

  /**
   * @param {import('./timeline_lines.js').Scene} scene
   * @param {import('./tracks.js').Track[]} tracks
   */
  prepare({ data, from, scale, width, choice: { passes } }, tracks) {
    // A filter mostly takes or leaves a whole track, and then its bars keep their shape.
    const faded = tracks.flatMap(({ contexts }) =>
      contexts.some((at) => passes[at]) ? contexts.filter((at) => !passes[at]) : [],
    );
    const wanted = String([from, scale, width, faded]);
    if (wanted === this.#madeFor && tracks.every((track) => this.#sums.has(track))) return;
    const bars = Math.ceil(width / BAR_WIDTH);
    const size = bars * this.layers.length;
    const starts = new Int32Array(passes.length).fill(-1);
    tracks.forEach(({ contexts }, slot) => {
      for (const at of contexts) starts[at] = slot * size;
    });
    // A context that runs has -1, since its stacks decide.
    const ofContext = Int8Array.from(data.contexts, ({ state }) => this.layers.indexOf(state));
    for (const at of faded) ofContext[at] = this.layers.indexOf('faded');
    const sums = new Float64Array(tracks.length * size);
    addBars(
      data.samples,
      data.extents,
      starts,
      ofContext,
      this.#ofStack,
      from,
      scale / BAR_WIDTH,
      bars,
      sums,
    );
    this.#madeFor = wanted;
    this.#sums = new Map(
      tracks.map((each, at) => [each, sums.subarray(at * size, (at + 1) * size)]),
    );
  }

  /**
   * By layer and bar, how many threads' worth of the bar's time that took.
   * @param {import('./tracks.js').Track} track
   */
  of(track) {
    return this.#sums.get(track) ?? new Float64Array();
  }
}

/**
 * @param {import('./data.js').Data['samples']} samples
 * @param {Float64Array} extents
 * @param {Int32Array} starts by context, where its track starts in `sums`; -1 if that is out of view
 * @param {Int8Array} ofContext
 * @param {Uint8Array} ofStack
 * @param {number} from
 * @param {number} perNs
 * @param {number} bars
 * @param {Float64Array} sums
 */
function addBars(
  { time, ns, context, stack },
  extents,
  starts,
  ofContext,
  ofStack,
  from,
  perNs,
  bars,
  sums,
) {
  for (let at = firstAtLeast(time, from, 0); at < time.length; ++at) {
    // A sample stands for the time before it, which for a sleeper can be many bars.
    const end = (time[at] - from) * perNs;
    const begin = end - extents[at] * perNs;
    if (begin >= bars || starts[context[at]] < 0) continue;
    const fixed = ofContext[context[at]];
    const start = starts[context[at]] + (fixed < 0 ? ofStack[stack[at]] : fixed) * bars;
    const density = ns === extents ? 1 : ns[at] / extents[at];
    let bar = begin > 0 ? begin | 0 : 0;
    if (begin > 0 && end <= bar + 1) {
      sums[start + bar] += (end - begin) * density;
      continue;
    }
    for (; bar < end && bar < bars; ++bar)
      sums[start + bar] += (Math.min(end, bar + 1) - Math.max(begin, bar)) * density;
  }
}

/**
 * A full bar is one thread's whole time, or as many threads' as ran at once in what is in view.
 * With another event, it is the highest in view.
 * @param {import('./tracks.js').Track} track
 * @returns {import('./timeline_lines.js').Line}
 */
export function activityLine(track) {
  return {
    height: ACTIVITY_HEIGHT,
    paint(pen, scene, top) {
      const names = scene.bars.layers;
      const [room, floor] = [ACTIVITY_HEIGHT - 4, top + ACTIVITY_HEIGHT - 1];
      pen.fillStyle = themed('well');
      pen.fillRect(0, floor - room, scene.width, room);
      const bars = Math.ceil(scene.width / BAR_WIDTH);
      const sums = scene.bars.of(track);
      const isLeftOut = !track.contexts.some((at) => scene.choice.passes[at]);
      const levels = new Float64Array(bars);
      for (let at = 0; at < sums.length; ++at) levels[at % bars] += sums[at];
      // Ticks that come unevenly overlap, so the very highest bars say nothing.
      const threads = Math.max(1, Math.floor(levels.sort()[Math.floor(0.97 * bars)] + 0.25));
      const full = scene.data.unit === 'nanoseconds' ? threads : levels[bars - 1] || 1;
      /** @param {number} level */
      const pixels = (level) => Math.min(room, Math.ceil((level / full) * room - 0.01));
      levels.fill(0);
      names.forEach((name, layer) => {
        pen.fillStyle =
          isLeftOut || name === 'faded'
            ? colour('faded', 3)
            : colour(name, name in STATE_NAMES ? 0 : 12);
        // Neighbours of one height are painted as one.
        for (let bar = 0, since = 0, low = 0, high = 0; bar <= bars; ++bar) {
          const part = bar < bars ? sums[layer * bars + bar] : 0;
          const under = part > 0 ? pixels(levels[bar]) : 0;
          const over = part > 0 ? pixels(levels[bar] + part) : 0;
          if (part > 0) levels[bar] += part;
          if (under === low && over === high) continue;
          if (high > low)
            pen.fillRect(since * BAR_WIDTH, floor - high, (bar - since) * BAR_WIDTH, high - low);
          since = bar;
          low = under;
          high = over;
        }
      });
    },
    hit({ data }, moment) {
      const value = data.wakers.length > 0 ? waitAt(data, track, moment) : undefined;
      const pick = pickIn(data, value);
      if (!pick) return null;
      /** @type {[string, string][]} */
      const wakers = wakersIn(data, pick).map(({ waker }) => ['Woken by', nameOfWaker(waker)]);
      return {
        value,
        description: {
          title: 'Blocked',
          facts: [...describePick(data, pick).facts, ...wakers.slice(0, 1)],
        },
      };
    },
  };
}
