// The colours of frames, made from those in theme.css, and their legend.
import { find, forgetTheme, make, themed } from './dom.js';
import { formatWeight } from './format.js';

/** @type {Record<import('./data.js').Kind, string>} */
export const KIND_NAMES = {
  interpreter: 'Interpreter',
  jit: 'JIT',
  native: 'Native',
  kernel: 'Kernel',
  runtime: 'GC or compiler',
  marker: 'Lost or truncated',
};
export const STATE_NAMES = { blocked: 'Blocked', waiting: 'Waiting for a CPU', idle: 'Idle' };

/**
 * The timeline asks for thousands of colours a picture, so they are kept until the theme changes.
 * @type {Map<string | import('./data.js').Code, string>}
 */
const madeColours = new Map();
let isDark = false;

/** @param {boolean} dark */
export function setTheme(dark) {
  isDark = dark;
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  madeColours.clear();
  forgetTheme();
}

export function flipTheme() {
  setTheme(!isDark);
}

/** @type {(key: string | import('./data.js').Code, made: string) => string} */
const keepColour = (key, made) => {
  madeColours.set(key, made);
  return made;
};

/**
 * @param {string} name
 * @param {number} towardsText how far to move the lightness from the background's, in percent
 * @param {number} turn of the hue, in degrees
 */
export function colour(name, towardsText = 0, turn = 0) {
  const known = towardsText === 0 && turn === 0 && madeColours.get(name);
  if (known) return known;
  const [hue, saturation, lightness] = themed(name).split(/\s+/).map(Number);
  const made = `hsl(${hue + turn} ${saturation}% ${lightness + (isDark ? 1 : -1) * towardsText}%)`;
  return towardsText === 0 && turn === 0 ? keepColour(name, made) : made;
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
export function colourOfCode(code) {
  const shade = () => (hashOf(code.module) % 4) * 2 + (hashOf(code.name) % 5) - 5;
  return madeColours.get(code) ?? keepColour(code, colour(code.kind, shade()));
}

/**
 * Each name turns the hue by the golden angle, so that those near each other differ most.
 * @param {number} group
 */
export function colourOfSpan(group) {
  const key = `span ${group >> 1}`;
  return (
    madeColours.get(key) ?? keepColour(key, colour('span', 0, (200 + (group >> 1) * 137.5) % 360))
  );
}

/** @param {number} group */
export function spanSwatch(group) {
  return make('i', { class: 'swatch', style: `background: ${colourOfSpan(group)}` });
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

/** @param {[string, number][]} parts the time of each state */
export function stateBar(parts) {
  const taken = parts.filter(([, ns]) => ns > 0);
  const title = taken.map(([state, ns]) => `${state} ${formatWeight(ns)}`).join(', ');
  const pieces = taken.map(([state, ns]) =>
    make('i', { style: `flex: ${ns}; background: ${colour(state)}` }),
  );
  return make('div', { class: 'split', title }, ...pieces);
}

/**
 * @param {string} selector
 * @param {Record<string, string>} names by colour
 */
export function showLegend(selector, names) {
  const entries = Object.entries(names).map(([name, text]) => make('li', {}, swatch(name), text));
  find(selector).replaceChildren(...entries);
}
