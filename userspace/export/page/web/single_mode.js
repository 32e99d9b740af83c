// What the graph and the table say of one recording.
import { formatDuration, formatShare } from './format.js';
import { colourOfCode, KIND_NAMES } from './palette.js';

/**
 * @typedef {import('./frames.js').Frame} Frame
 * @typedef {object} Mode
 * @property {Record<string, string>} legend
 * @property {import('./table.js').Column[]} columns
 * @property {(frame: Frame) => string} fill
 * @property {(frame: Frame) => string} note
 * @property {(frame: Frame) => [string, string][]} costs
 */

/**
 * @param {import('./data.js').Data} data
 * @param {() => import('./calls.js').Weights[]} weights those of the moment
 * @returns {Mode}
 */
export function singleMode({ functions }, weights) {
  const whole = () => weights()[0].nodes.total[0];
  /** @param {number} ns */
  const withShare = (ns) => `${formatDuration(ns)} (${formatShare(ns, whole())})`;
  /** @type {(title: string, cost: 'self' | 'total') => import('./table.js').Column} */
  const column = (title, cost) => ({
    title,
    key: (code) => weights()[0].functions[cost][code],
    cell(code) {
      const ns = this.key(code);
      return { text: formatDuration(ns), aside: formatShare(ns, whole()), share: ns / whole() };
    },
  });
  return {
    legend: KIND_NAMES,
    columns: [column('Self', 'self'), column('Total', 'total')],
    fill: ({ code }) => colourOfCode(functions[code]),
    note: ({ width }) => formatShare(width, whole()),
    costs: (frame) => [
      ['Total', withShare(frame.width)],
      ['Self', withShare(frame.self(0))],
    ],
  };
}
