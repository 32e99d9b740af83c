// The lists that narrow the page to one isolate, thread, process, state, tag or name of spans.
import { find, make } from './dom.js';
import { formatCount, formatShare } from './format.js';
import { DIMENSIONS } from './selection.js';

/**
 * @typedef {import('./data.js').Dimension | 'span'} Listed
 * @typedef {{title: string, select: HTMLSelectElement, values: string[]}} List
 */

const MOST_OPTIONS = 500;
const MOST_ALTERNATIVES = 12;

/**
 * @param {import('./data.js').Context[]} contexts
 * @param {Float64Array} times by context
 * @param {import('./data.js').Dimension} dimension
 * @param {(context: import('./data.js').Context) => boolean} counts
 */
function timesByValue(contexts, times, dimension, counts) {
  /** @type {Map<string, number>} */
  const sums = new Map();
  let whole = 0;
  contexts.forEach((context, at) => {
    if (!context.lost && !counts(context)) return;
    whole += times[at];
    if (!context.lost)
      sums.set(context[dimension], (sums.get(context[dimension]) ?? 0) + times[at]);
  });
  return { sums, whole };
}

export class Filters {
  /** @type {Map<Listed, List>} */
  #lists = new Map();

  /**
   * @param {import('./data.js').Data} data
   * @param {import('./address.js').Address} address
   */
  constructor({ contexts, span_names, wholes }, address) {
    /** @type {(key: Listed, title: string, values: string[]) => void} */
    const add = (key, title, values) => {
      const select = make('select', { id: key });
      select.addEventListener('change', () =>
        address.set({
          [key]: select.selectedIndex > 0 ? select.value : undefined,
          pick: undefined,
          of: undefined,
        }),
      );
      find('#filters').append(make('label', {}, title, select));
      this.#lists.set(key, { title, select, values });
    };
    for (const [dimension, title] of DIMENSIONS) {
      const sums = [...timesByValue(contexts, wholes.ns, dimension, () => true).sums];
      const values = sums.sort((a, b) => b[1] - a[1]).map(([value]) => value);
      add(dimension, title, values);
    }
    add('span', 'In span', [...span_names].sort());
  }

  /**
   * The share beside a value is what choosing it would leave of the selection without that list.
   * @param {import('./selection.js').Choice} choice
   * @param {Float64Array} times by context
   */
  show(choice, times) {
    for (const [key, { select, values }] of this.#lists) {
      const chosen = choice.state[key];
      const listed = values.slice(0, MOST_OPTIONS);
      if (chosen !== undefined && !listed.includes(chosen)) listed.push(chosen);
      const shares =
        key !== 'span' &&
        timesByValue(choice.data.contexts, times, key, (each) => choice.admits(each, key));
      // The options stay, since a list that is open would close if they were replaced.
      select.length = listed.length + 1;
      select.options[0].textContent ||= 'All';
      listed.forEach((value, at) => {
        const share = shares ? ` – ${formatShare(shares.sums.get(value) ?? 0, shares.whole)}` : '';
        const option = select.options[at + 1];
        if (option.textContent !== value + share)
          Object.assign(option, { value, textContent: value + share });
      });
      select.selectedIndex = chosen === undefined ? 0 : listed.indexOf(chosen) + 1;
      select.classList.toggle('set', chosen !== undefined);
      const least = key === 'thread' || key === 'span' ? 1 : 2;
      select.parentElement?.toggleAttribute(
        'hidden',
        values.length < least && chosen === undefined,
      );
    }
  }

  /**
   * For each filter that is set, a line on what else there is.
   * @param {import('./address.js').State} state
   */
  alternatives(state) {
    return [...this.#lists]
      .filter(([key]) => state[key] !== undefined)
      .map(([key, { title, values }]) => {
        const names = values.slice(0, MOST_ALTERNATIVES);
        const more = values.length - names.length;
        return `${title} is ${state[key]}; there are: ${names.join(', ')}${more ? ` and ${formatCount(more)} more` : ''}`;
      });
  }
}
