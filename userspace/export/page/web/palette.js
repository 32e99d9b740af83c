// The colours of frames, made from those in theme.css, and their legend.
import { find, make, themed } from './dom.js';

/** @type {Record<import('./data.js').Kind, string>} */
export const KIND_NAMES = {
  interpreter: 'Interpreter',
  jit: 'JIT',
  native: 'Native',
  kernel: 'Kernel',
  marker: 'Lost or truncated',
};
export const CHANGE_NAMES = { slower: 'Slower', faster: 'Faster', noise: 'Within noise' };

/** @type {Map<string, number[]>} */
const tones = new Map();

/** @param {string} name */
function tone(name) {
  const key = `${document.documentElement.dataset.theme} ${name}`;
  if (!tones.has(key)) tones.set(key, themed(name).split(/\s+/).map(Number));
  return /** @type {number[]} */ (tones.get(key));
}

/**
 * @param {string} name
 * @param {number} towardsText how far to move the lightness from the background's, in percent
 */
export function colour(name, towardsText = 0) {
  const [hue, saturation, lightness] = tone(name);
  const direction = document.documentElement.dataset.theme === 'dark' ? 1 : -1;
  return `hsl(${hue} ${saturation}% ${lightness + direction * towardsText}%)`;
}

/** @param {string} text */
function hashOf(text) {
  let hash = 7;
  for (let at = 0; at < Math.min(text.length, 80); ++at)
    hash = (hash * 31 + text.charCodeAt(at)) % 9973;
  return hash;
}

/**
 * The hue is the kind's. Shades tell modules and neighbours apart, and are alike in every profile.
 * @param {import('./data.js').Code} code
 */
export function colourOfCode({ kind, name, module }) {
  return colour(kind, (hashOf(module) % 4) * 2 + (hashOf(name) % 5) - 5);
}

/**
 * The larger the change, the stronger.
 * @param {number} share of the frame's time; negative if faster
 */
export function colourOfChange(share) {
  const strength = Math.min(1, Math.sqrt(2 * Math.abs(share)));
  return colour(share > 0 ? 'slower' : 'faster', -24 * (1 - strength));
}

/** @param {string} name */
export function swatch(name) {
  return make('i', { class: 'swatch', style: `background: ${colour(name, 8)}` });
}

/** @param {Record<string, string>} names by colour */
export function showLegend(names) {
  const entries = Object.entries(names).map(([name, text]) => make('li', {}, swatch(name), text));
  find('#legend').replaceChildren(...entries);
}
