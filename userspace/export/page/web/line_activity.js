// A track's first line: bars of what it did over time, in the colours of its leaf frames and states.
import { firstAtLeast } from './arrays.js';
import { themed } from './dom.js';
import { colour, KIND_NAMES, STATE_NAMES } from './palette.js';

const ACTIVITY_HEIGHT = 22;
const BAR_WIDTH = 2;

/**
 * A bar's layers from the bottom: each kind of leaf on a CPU, each state off it, and what the
 * filters leave out.
 * @param {import('./data.js').Data} data
 * @param {Uint32Array} leaves by stack
 */
export function layersOf(data, leaves) {
  const names = [...Object.keys(KIND_NAMES), ...Object.keys(STATE_NAMES), 'faded'];
  const ofFunction = Uint8Array.from(data.functions, ({ kind }) => names.indexOf(kind));
  const ofStack = new Uint8Array(leaves.length);
  for (let at = 0; at < leaves.length; ++at) ofStack[at] = ofFunction[data.code[leaves[at]]];
  // A context that runs has -1, since its stacks decide.
  const ofContext = Int8Array.from(data.contexts, ({ state }) => names.indexOf(state));
  return { names, ofStack, ofContext };
}

/**
 * A track's samples side by side in memory, as each picture reads all those in view.
 * @param {import('./data.js').Data['samples']} all
 * @param {Uint32Array} samples
 */
function gather({ time, ns, context, stack }, samples) {
  const count = samples.length;
  const own = {
    ...{ time: new Float64Array(count), ns: new Float64Array(count), longest: 0 },
    ...{ context: new Uint32Array(count), stack: new Uint32Array(count) },
  };
  for (let at = 0; at < count; ++at) {
    const sample = samples[at];
    own.time[at] = time[sample];
    own.ns[at] = ns[sample];
    own.context[at] = context[sample];
    own.stack[at] = stack[sample];
    if (ns[sample] > own.longest) own.longest = ns[sample];
  }
  return own;
}

/** @type {WeakMap<Uint32Array, ReturnType<typeof gather>>} */
const gathered = new WeakMap();

/**
 * By bar and layer, how many threads' worth of the bar's time that took.
 * @param {import('./timeline_lines.js').Scene} scene
 * @param {ReturnType<typeof gather>} own
 * @param {Int8Array} ofContext
 * @param {number} bars
 */
function sumBars({ from, scale, layers }, { time, ns, context, stack, longest }, ofContext, bars) {
  const { ofStack } = layers;
  const count = layers.names.length;
  const perNs = scale / BAR_WIDTH;
  const sums = new Float64Array(bars * count);
  const last = firstAtLeast(time, from + bars / perNs + longest, 0);
  for (let at = firstAtLeast(time, from, 0); at < last; ++at) {
    const fixed = ofContext[context[at]];
    const layer = fixed < 0 ? ofStack[stack[at]] : fixed;
    // A sample stands for the time before it, which for a sleeper can be many bars.
    const end = (time[at] - from) * perNs;
    const length = ns[at] * perNs;
    const bar = end < bars ? end | 0 : -1;
    if (bar >= 0 && end - length >= bar) {
      sums[bar * count + layer] += length;
      continue;
    }
    for (
      let begin = Math.max(0, end - length), each = Math.floor(begin);
      begin < Math.min(end, bars);
      begin = ++each
    )
      sums[each * count + layer] += Math.min(end, each + 1) - begin;
  }
  return sums;
}

/**
 * A full bar is one thread's whole time, or as many threads' as ran at once in what is in view.
 * @param {import('./tracks.js').Track} track
 * @returns {import('./timeline_lines.js').Line}
 */
export function activityLine({ samples, contexts }) {
  /** @type {{key: string, sums: Float64Array}} */
  let last = { key: '', sums: new Float64Array() };
  /**
   * A filter mostly takes or leaves a whole track, and then the bars keep their shape.
   * @param {import('./timeline_lines.js').Scene} scene
   * @param {number} bars
   */
  const barsOf = (scene, bars) => {
    const { data, from, scale, layers, choice } = scene;
    const left = contexts.filter((at) => !choice.passes[at]);
    const isLeftOut = left.length === contexts.length;
    const key = String([from, scale, bars, isLeftOut ? [] : left]);
    if (key !== last.key) {
      const own = gathered.get(samples) ?? gather(data.samples, samples);
      gathered.set(samples, own);
      const ofContext = layers.ofContext.slice();
      for (const at of isLeftOut ? [] : left) ofContext[at] = layers.names.indexOf('faded');
      last = { key, sums: sumBars(scene, own, ofContext, bars) };
    }
    return { sums: last.sums, isLeftOut };
  };
  return {
    height: ACTIVITY_HEIGHT,
    paint(pen, scene, top) {
      const { names } = scene.layers;
      const [room, floor] = [ACTIVITY_HEIGHT - 4, top + ACTIVITY_HEIGHT - 1];
      pen.fillStyle = themed('well');
      pen.fillRect(0, floor - room, scene.width, room);
      const bars = Math.ceil(scene.width / BAR_WIDTH);
      const { sums, isLeftOut } = barsOf(scene, bars);
      const levels = new Float64Array(bars);
      for (let at = 0; at < sums.length; ++at) levels[Math.floor(at / names.length)] += sums[at];
      // Ticks that come unevenly overlap, so the very highest bars say nothing.
      const full = Math.max(1, Math.floor(levels.sort()[Math.floor(0.97 * bars)] + 0.25));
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
          const part = bar < bars ? sums[bar * names.length + layer] : 0;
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
  };
}
