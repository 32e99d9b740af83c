// All that the user has chosen, kept in the address after the #. So reload, Back and a copied link
// give the same view. Anyone can edit an address, and so each reader checks its values.

/**
 * @typedef {import('./data.js').Dimension | 'span' | 'range' | 'pick' | 'window' | 'tracks' | 'open' |
 *   'frames' | 'up' | 'merged' | 'zoom' | 'widths' | 'search' | 'table' | 'of' | 'hidden'} Key
 * @typedef {Partial<Record<Key, string>>} State
 */

// Browsers refuse an address that changes many times a second.
const WRITE_DELAY_MS = 200;
const GESTURE_PAUSE_MS = 1000;

export class Address {
  /** @type {State} */
  state = {};
  #gesture = { name: '', time: 0 };
  #timer = 0;
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
    this.#read();
    addEventListener('popstate', () => {
      this.#read();
      changed();
    });
  }

  /**
   * @param {State} change a key without a value is removed
   * @param {string} gesture changes of one gesture, such as a drag, are one step for Back
   */
  set(change, gesture = '') {
    const entries = Object.entries({ ...this.state, ...change });
    const next = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    if (hashOfState(next) === hashOfState(this.state)) return;
    const last = this.#gesture;
    this.#gesture = { name: gesture, time: performance.now() };
    if (gesture && gesture === last.name && this.#gesture.time - last.time < GESTURE_PAUSE_MS) {
      this.#timer ||= window.setTimeout(() => this.#write(), WRITE_DELAY_MS);
    } else {
      if (this.#timer) this.#write();
      history.pushState(null, '', hashOfState(next));
    }
    this.state = next;
    this.#changed();
  }

  #read() {
    this.#stopTimer();
    this.#gesture.name = '';
    this.state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  }

  #write() {
    this.#stopTimer();
    history.replaceState(null, '', hashOfState(this.state));
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = 0;
  }
}

/** @param {State} state */
function hashOfState(state) {
  return `#${new URLSearchParams(state)}`;
}

/**
 * The whole numbers in a value. Dots part them, since an address does not escape those.
 * @param {string | undefined} value
 */
export function numbersIn(value) {
  return /^\d+(\.\d+)*$/.test(value ?? '') ? (value ?? '').split('.').map(Number) : [];
}

/** @param {number[]} numbers */
export function numbersText(...numbers) {
  return numbers.map((number) => Math.max(0, Math.round(number))).join('.');
}

/**
 * @param {string | undefined} value
 * @returns {import('./data.js').Range | null}
 */
export function rangeIn(value) {
  const [from, to] = numbersIn(value);
  return from < to ? { from, to } : null;
}
