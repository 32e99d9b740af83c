// A track's first line: bars of what it did over time, in the colours of its leaf frames and states.
import { firstWhere } from './arrays.js';
import { themed } from './dom.js';
import { colour, KIND_NAMES, STATE_NAMES } from './palette.js';

const ACTIVITY_HEIGHT = 22;
const BAR_WIDTH = 2;

/**
 * A bar's layers from the bottom: each kind of leaf on a CPU, each state off it, and what the
 * filters leave out.
 * @param {import('./selection.js').Choice} choice
 * @param {Uint32Array} leaves by stack
 */
export function layersOf({ data, passes }, leaves) {
  const names = [...Object.keys(KIND_NAMES), ...Object.keys(STATE_NAMES), 'faded'];
  const ofFunction = Uint8Array.from(data.functions, ({ kind }) => names.indexOf(kind));
  const ofStack = new Uint8Array(leaves.length);
  for (let at = 0; at < leaves.length; ++at) ofStack[at] = ofFunction[data.code[leaves[at]]];
  // A context that runs has -1, since its stacks decide.
  const ofContext = Int8Array.from(data.contexts, ({ state }, at) =>
    names.indexOf(passes[at] ? state : 'faded'),
  );
  return { names, ofStack, ofContext };
}

/**
 * A track's samples side by side in memory, as each picture reads all those in view.
 * @param {import('./data.js').Data} data
 * @param {Uint32Array} samples
 */
function gather(data, samples) {
  const count = samples.length;
  const [time, ns] = [new Float64Array(count), new Float64Array(count)];
  let longest = 0;
  for (let at = 0; at < count; ++at) {
    time[at] = data.samples.time[samples[at]];
    ns[at] = data.samples.ns[samples[at]];
    if (ns[at] > longest) longest = ns[at];
  }
  return { time, ns, longest, layer: new Uint8Array(count), layers: {} };
}

/** @type {WeakMap<Uint32Array, ReturnType<typeof gather>>} */
const gathered = new WeakMap();

/**
 * By bar and layer, how many threads' worth of the bar's time that took.
 * @param {import('./timeline_lines.js').Scene} scene
 * @param {Uint32Array} samples
 * @param {number} bars
 */
function sumBars({ data, from, scale, layers }, samples, bars) {
  const own = gathered.get(samples) ?? gather(data, samples);
  const { time, ns, layer, longest } = own;
  gathered.set(samples, own);
  if (own.layers !== layers) {
    own.layers = layers;
    const { context, stack } = data.samples;
    const { ofContext, ofStack } = layers;
    for (let at = 0; at < samples.length; ++at) {
      const fixed = ofContext[context[samples[at]]];
      layer[at] = fixed < 0 ? ofStack[stack[samples[at]]] : fixed;
    }
  }
  const count = layers.names.length;
  const perNs = scale / BAR_WIDTH;
  const sums = new Float64Array(bars * count);
  const first = firstWhere(0, time.length, (at) => time[at] > from);
  const last = firstWhere(first, time.length, (at) => (time[at] - longest - from) * perNs >= bars);
  for (let at = first; at < last; ++at) {
    // A sample stands for the time before it, which for a sleeper can be many bars.
    const uncut = (time[at] - from) * perNs;
    const end = Math.min(uncut, bars);
    let begin = uncut - ns[at] * perNs;
    if (begin < 0) begin = 0;
    for (let bar = begin | 0; begin < end; begin = ++bar) {
      sums[bar * count + layer[at]] += Math.min(end, bar + 1) - begin;
    }
  }
  return sums;
}

/**
 * A full bar is one thread's whole time, or as many threads' as ran at once in what is in view.
 * @param {import('./tracks.js').Track} track
 * @returns {import('./timeline_lines.js').Line}
 */
export function activityLine({ samples }) {
  return {
    height: ACTIVITY_HEIGHT,
    paint(pen, scene, top) {
      const { names } = scene.layers;
      const [room, floor] = [ACTIVITY_HEIGHT - 4, top + ACTIVITY_HEIGHT - 1];
      pen.fillStyle = themed('well');
      pen.fillRect(0, floor - room, scene.width, room);
      const bars = Math.ceil(scene.width / BAR_WIDTH);
      const sums = sumBars(scene, samples, bars);
      const levels = new Float64Array(bars);
      for (let at = 0; at < sums.length; ++at) levels[Math.floor(at / names.length)] += sums[at];
      // Ticks that come unevenly overlap, so the very highest bars say nothing.
      const full = Math.max(1, Math.floor(levels.sort()[Math.floor(0.97 * bars)] + 0.25));
      /** @param {number} level */
      const pixels = (level) => Math.min(room, Math.ceil((level / full) * room - 0.01));
      levels.fill(0);
      names.forEach((name, layer) => {
        pen.fillStyle = colour(name, name === 'faded' ? 3 : name in STATE_NAMES ? 0 : 12);
        // Neighbours of one height are painted as one.
        for (let bar = 0, since = 0, low = 0, high = 0; bar <= bars; ++bar) {
          const part = bar < bars ? sums[bar * names.length + layer] : 0;
          const under = part > 0 ? pixels(levels[bar]) : 0;
          const over = part > 0 ? pixels(levels[bar] + part) : 0;
          if (part > 0) levels[bar] += part;
          if (under === low && over === high) continue;
          if (high > low)
            pen.fillRect(since * BAR_WIDTH, floor - high, (bar - since) * BAR_WIDTH, high - low);
          [since, low, high] = [bar, under, over];
        }
      });
    },
  };
}
