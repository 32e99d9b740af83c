// What the graph and the table say of one recording.
import { formatShare, formatWeight } from './format.js';
import { colourOfCode, KIND_NAMES } from './palette.js';
import { statesOf } from './selection.js';

/**
 * @typedef {import('./frames.js').Frame} Frame
 * @typedef {object} Mode
 * @property {Record<string, string>} legend
 * @property {boolean} coloursKinds
 * @property {import('./table.js').Column[]} columns
 * @property {(frame: Frame) => string} fill
 * @property {(frame: Frame) => string} note
 * @property {(frame: Frame) => [string, string][]} costs
 */

/**
 * @param {import('./data.js').Data} data
 * @param {() => import('./calls.js').Weights} weights those of the moment
 * @returns {Mode}
 */
export function singleMode(data, weights) {
  const { functions } = data;
  /** @type {Set<string>} */
  const kinds = new Set(functions.map(({ kind }) => kind));
  const whole = () => weights().nodes.total[0];
  /** @param {number} ns */
  const withShare = (ns) => `${formatWeight(ns)} (${formatShare(ns, whole())})`;
  /** @type {(title: string, cost: 'self' | 'total') => import('./table.js').Column} */
  const column = (title, cost) => ({
    title,
    width: 116,
    key: (code) => weights().functions[cost][code],
    cell(code) {
      const ns = this.key(code);
      return { text: formatWeight(ns), aside: formatShare(ns, whole()), share: ns / whole() };
    },
  });
  const states = statesOf(data);
  const isSplit = states.length > 1;
  /** @type {import('./table.js').Column[]} */
  const stateColumns = states.map((state, at) => ({
    title: state[0].toUpperCase() + state.slice(1),
    width: 68,
    extra: true,
    key: (code) => weights().states[at][code],
    cell(code) {
      return { text: this.key(code) ? formatWeight(this.key(code)) : '' };
    },
  }));
  const self = column('Self', 'self');
  /** @type {import('./table.js').Column} a narrow table has this in place of the states' columns */
  const splitSelf = {
    ...self,
    cell: (code) => ({
      ...self.cell(code),
      parts: states.map((state, at) => [state, weights().states[at][code]]),
    }),
  };
  return {
    legend: Object.fromEntries(Object.entries(KIND_NAMES).filter(([kind]) => kinds.has(kind))),
    coloursKinds: true,
    columns: [...(isSplit ? [splitSelf, ...stateColumns] : [self]), column('Total', 'total')],
    fill: ({ code }) => colourOfCode(functions[code]),
    note: ({ width }) => formatShare(width, whole()),
    costs: (frame) => [
      ['Total', withShare(frame.width)],
      ['Self', withShare(frame.self(0))],
    ],
  };
}
