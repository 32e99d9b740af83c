// Paints activity over time: a lane for each isolate or thread, in the colours of the leaf frames.
import { clamp, themed } from './dom.js';
import { formatMoment } from './format.js';
import { colour, KIND_NAMES } from './palette.js';

const LANE = 22;
const AXIS = 18;
const KINDS = Object.keys(KIND_NAMES);
// A bar's layers, from the bottom: each kind on a CPU, time off a CPU, and what the filters leave out.
const OFF_CPU = KINDS.length;
const LEFT_OUT = OFF_CPU + 1;
const LAYERS = LEFT_OUT + 1;

/**
 * @typedef {object} Lanes
 * @property {number} count
 * @property {Int32Array} ofContext -1 for none
 */

/**
 * Nanoseconds by lane, bin and layer.
 * @param {import('./data.js').Data} data
 * @param {Lanes} lanes
 * @param {Uint8Array} passes by context
 * @param {number} bins
 */
function binSamples({ runs, samples, contexts, functions, code }, lanes, passes, bins) {
  const binsPerUs = bins / runs[0].length_us;
  const kinds = Uint8Array.from(functions, ({ kind }) => KINDS.indexOf(kind));
  const running = Uint8Array.from(contexts, ({ state }) => Number(state === 'running'));
  const sums = new Float64Array(lanes.count * bins * LAYERS);
  for (let at = 0; at < samples.ns.length; ++at) {
    const context = samples.context[at];
    const lane = lanes.ofContext[context];
    if (lane < 0) continue;
    const layer = !passes[context]
      ? LEFT_OUT
      : running[context]
        ? kinds[code[samples.node[at]]]
        : OFF_CPU;
    // A sample stands for the time before it, which for a sleeper can be many bins.
    const end = clamp(samples.us[at] * binsPerUs, 0, bins);
    const begin = Math.max(0, end - (samples.ns[at] / 1e3) * binsPerUs);
    for (let bin = Math.floor(begin); bin < end; ++bin) {
      const part = Math.min(end, bin + 1) - Math.max(begin, bin);
      sums[(lane * bins + bin) * LAYERS + layer] += (part * 1e3) / binsPerUs;
    }
  }
  return sums;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} width
 * @param {import('./data.js').Run} run
 */
function paintAxis(pen, width, { length_us: length }) {
  const least = Math.max(1, (length * 90) / width);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  pen.font = `10.5px ${themed('sans')}`;
  pen.fillStyle = themed('muted');
  for (let us = 0; us < length; us += step) {
    const x = Math.round((us / length) * width);
    // The hint stands at the right end.
    if (x > 0 && x > width - 190) break;
    pen.fillRect(x, 3, 1, AXIS - 4);
    pen.fillText(formatMoment(us, step), x + 4, AXIS / 2);
  }
}

/**
 * A full bar is one thread's whole time, or the lane's peak if that is more.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} width
 * @param {import('./data.js').Data} data
 * @param {Lanes} lanes
 * @param {Uint8Array} passes by context
 */
export function paintStrip(pen, width, data, lanes, passes) {
  const run = data.runs[0];
  const length = run.length_us;
  const bins = Math.max(1, Math.floor(Math.min(width / 3, length / run.period_us)));
  const sums = binSamples(data, lanes, passes, bins);
  const fills = [...KINDS.map((kind) => colour(kind, 15)), colour('marker'), colour('faded', 3)];
  paintAxis(pen, width, run);
  for (let lane = 0; lane < lanes.count; ++lane) {
    const bars = Array.from({ length: bins }, (_, bin) =>
      sums.subarray((lane * bins + bin) * LAYERS, (lane * bins + bin + 1) * LAYERS),
    );
    const full = Math.max((length * 1e3) / bins, ...bars.map((bar) => bar.reduce((a, b) => a + b)));
    const floor = AXIS + (lane + 1) * LANE - 1;
    pen.fillStyle = themed('well');
    pen.fillRect(0, floor - (LANE - 3), width, LANE - 3);
    bars.forEach((bar, bin) => {
      const x = Math.round((bin * width) / bins);
      let y = floor;
      bar.forEach((ns, layer) => {
        if (ns === 0) return;
        const height = (ns / full) * (LANE - 3);
        pen.fillStyle = fills[layer];
        y -= height;
        pen.fillRect(x, y, Math.round(((bin + 1) * width) / bins) - x, height);
      });
    });
  }
}
