// The lists that narrow the page to one isolate, thread, tag or state.
import { find, make } from './dom.js';
import { formatCount, formatShare } from './format.js';

/** @typedef {import('./data.js').Dimension} Dimension */

/** @type {[Dimension, string][]} */
const DIMENSIONS = [
  ['isolate', 'Isolate'],
  ['thread', 'Thread'],
  ['vm_tag', 'VM tag'],
  ['user_tag', 'User tag'],
  ['state', 'State'],
];
const MOST_LISTED = 12;

export class Filters {
  /** @type {Map<Dimension, {title: string, select: HTMLSelectElement, values: [string, number][]}>} */
  #lists = new Map();
  #contexts;
  #changed;

  /**
   * @param {import('./data.js').Data} data
   * @param {() => void} changed
   */
  constructor({ contexts, samples }, changed) {
    this.#contexts = contexts;
    this.#changed = changed;
    const times = new Float64Array(contexts.length);
    for (let at = 0; at < samples.ns.length; ++at) times[samples.context[at]] += samples.ns[at];
    this.whole = times.reduce((sum, ns) => sum + ns, 0);

    for (const [dimension, title] of DIMENSIONS) {
      /** @type {Map<string, number>} */
      const sums = new Map();
      contexts.forEach(({ lost, [dimension]: value }, at) => {
        if (!lost) sums.set(value, (sums.get(value) ?? 0) + times[at]);
      });
      const values = [...sums].sort((a, b) => b[1] - a[1]);
      const select = make('select', { id: dimension }, make('option', {}, 'All'));
      for (const [value, ns] of values) {
        select.append(make('option', { value }, `${value} – ${formatShare(ns, this.whole)}`));
      }
      select.addEventListener('change', changed);
      this.#lists.set(dimension, { title, select, values });
      if (values.length > 1 || dimension === 'thread')
        find('#filters').append(make('label', {}, title, select));
    }
  }

  /**
   * Each with its time, the heaviest first.
   * @param {Dimension} dimension
   */
  values(dimension) {
    return this.#lists.get(dimension)?.values ?? [];
  }

  /** @param {Dimension} dimension */
  chosen(dimension) {
    const select = this.#lists.get(dimension)?.select;
    return select && select.selectedIndex > 0 ? select.value : null;
  }

  /**
   * @param {Dimension} dimension
   * @param {number} index among its values, or -1 for all
   */
  choose(dimension, index) {
    const select = this.#lists.get(dimension)?.select;
    if (select) select.selectedIndex = index + 1;
    this.#changed();
  }

  clear() {
    for (const [dimension] of DIMENSIONS) this.choose(dimension, -1);
  }

  get narrowed() {
    return DIMENSIONS.some(([dimension]) => this.chosen(dimension) !== null);
  }

  /** By context. Lost samples are nobody's, so they pass, as they do in a report. */
  passes() {
    const passes = new Uint8Array(this.#contexts.length).fill(1);
    for (const [dimension, { select }] of this.#lists) {
      const value = this.chosen(dimension);
      select.classList.toggle('set', value !== null);
      if (value === null) continue;
      this.#contexts.forEach((context, at) => {
        if (!context.lost && context[dimension] !== value) passes[at] = 0;
      });
    }
    return passes;
  }

  /** For each filter that is set, a line on what else there is. */
  alternatives() {
    return [...this.#lists]
      .filter(([dimension]) => this.chosen(dimension) !== null)
      .map(([, { title, select, values }]) => {
        const names = values.slice(0, MOST_LISTED).map(([name]) => name);
        const more = values.length - names.length;
        return `${title} is ${select.value}; there are: ${names.join(', ')}${more ? ` and ${formatCount(more)} more` : ''}`;
      });
  }
}
