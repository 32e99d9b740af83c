// Quantities and places, worded as `isoprof report` words them.

/** @param {number} ns */
export function formatDuration(ns) {
  if (ns === 0) return '0';
  const size = Math.abs(ns);
  const [scale, unit] = size < 999.5e3 ? [1e3, 'µs'] : size < 999.5e6 ? [1e6, 'ms'] : [1e9, 's'];
  const digits = size / scale < 9.995 ? 2 : size / scale < 99.95 ? 1 : 0;
  return `${(ns / scale).toFixed(digits)} ${unit}`;
}

/** @typedef {'nanoseconds' | 'bytes' | 'events'} Unit */
/** @type {Unit} that of all the page's weights */
let weightUnit = 'nanoseconds';

export const WEIGHT_TITLES = { nanoseconds: 'CPU', bytes: 'Bytes', events: 'Events' };

/** @param {Unit} unit */
export function setUnit(unit) {
  weightUnit = unit;
}

export function changeNames() {
  const isTime = weightUnit === 'nanoseconds';
  return {
    slower: isTime ? 'Slower' : 'More',
    faster: isTime ? 'Faster' : 'Less',
    noise: 'Within noise',
  };
}

/** @param {number} weight of samples */
export function formatWeight(weight) {
  if (weightUnit === 'nanoseconds' || weight === 0) return formatDuration(weight);
  /** @type {[number, string][]} each with the least that it is used for */
  const steps =
    weightUnit === 'bytes'
      ? [
          [2 ** 30, 'GB'],
          [2 ** 20, 'MB'],
          [2 ** 10, 'KB'],
        ]
      : [
          [1e9, 'G'],
          [1e6, 'M'],
        ];
  const [scale, name] = steps.find(([least]) => weight >= least) ?? [];
  if (!scale) return formatCount(Math.round(weight)) + (weightUnit === 'bytes' ? ' B' : '');
  const size = weight / scale;
  return `${size.toFixed(size < 9.995 ? 2 : size < 99.95 ? 1 : 0)} ${name}`;
}

/** @param {number} count */
export function formatCount(count) {
  return count.toLocaleString('en-US');
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/**
 * Rounds to 100% or 0% only what is exactly that.
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  if (part <= 0 || whole <= 0) return '0%';
  if (part === whole) return '100%';
  const percent = (100 * part) / whole;
  return percent < 0.05 ? '<0.1%' : `${Math.min(percent, 99.9).toFixed(1)}%`;
}

/** @param {number} weight */
export function formatChange(weight) {
  return (weight > 0 ? '+' : weight < 0 ? '−' : '') + formatWeight(Math.abs(weight));
}

/**
 * @param {number} before
 * @param {number} after
 */
export function formatGrowth(before, after) {
  if (before === after) return '';
  if (before === 0) return 'new';
  if (after === 0) return 'gone';
  if (after >= 10 * before) return `×${Math.round(after / before)}`;
  const percent = (100 * Math.abs(after - before)) / before;
  return `${after > before ? '+' : '−'}${percent.toFixed(percent < 9.95 ? 1 : 0)}%`;
}

/**
 * A moment of the recording, with the digits that tell it from one `step` away.
 * @param {number} ns
 * @param {number} step
 */
export function formatMoment(ns, step) {
  const digits = Math.min(9, Math.max(0, Math.ceil(9 - Math.log10(step) - 1e-9)));
  return `${(ns / 1e9).toFixed(digits)} s`;
}

/** @param {import('./data.js').Range} range */
export function formatRange({ from, to }) {
  const step = Math.min(1e6, (to - from) / 10);
  return `${formatMoment(from, step)} – ${formatMoment(to, step)}`;
}

/** @param {number} value of a counter */
export function formatNumber(value) {
  const size = Math.abs(value);
  if (size >= 1e5 && size < 1e18) return formatCount(Math.round(value));
  return String(Number(value.toPrecision(6)));
}

/** @param {import('./data.js').Code} code */
export function sourceOf({ file, line }) {
  return file && line ? `${file}:${line}` : file;
}

/** @param {import('./data.js').Code} code */
export function shortPlace(code) {
  // The line comes first, since a narrow table cuts the end.
  return [sourceOf(code), code.module]
    .filter(Boolean)
    .map((path) => (path.startsWith('node:') ? path : path.replace(/^.*[\\/]/, '')))
    .join(' · ');
}
