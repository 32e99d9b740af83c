// The card of the flame graph: its shape, its captions, and what it says in place of a graph.
import { numbersIn, numbersText } from './address.js';
import { find, make } from './dom.js';
import { Flame } from './flame.js';
import { formatRange, sourceOf } from './format.js';
import { colour, KIND_NAMES, swatch } from './palette.js';

/**
 * @typedef {import('./frames.js').Shape} Shape
 * @typedef {import('./frames.js').Frame} Frame
 */

export class Graph {
  /** @type {Uint8Array | null} */
  #matches = null;
  #calls;
  #mode;
  #address;
  #flame;

  /**
   * @param {import('./calls.js').Calls} calls
   * @param {import('./single_mode.js').Mode} mode
   * @param {import('./address.js').Address} address
   */
  constructor(calls, mode, address) {
    this.#calls = calls;
    this.#mode = mode;
    this.#address = address;
    this.#flame = new Flame(this.#captions(), {
      zoom: (path) => address.set({ zoom: path.length > 0 ? numbersText(...path) : undefined }),
      merge: (code) => this.merge(code),
    });
  }

  /** @param {number | null} code the function whose calls are to be the root; none for all */
  merge(code) {
    this.#address.set({ merged: code ? String(code) : undefined, zoom: undefined });
  }

  /**
   * @param {import('./calls.js').Weights[]} weights by run
   * @param {Uint8Array | null} matches
   * @param {boolean} keepsPlace whether it is the same graph with other times
   */
  reshape(weights, matches, keepsPlace) {
    const { up, widths, zoom } = this.#address.state;
    const widthRuns = numbersIn(widths).filter((run) => run < weights.length);
    /** @type {Shape} */
    const shape = {
      calls: this.#calls,
      weights,
      widthRuns: widthRuns.length === 1 ? widthRuns : [...weights.keys()],
      bottomUp: up !== undefined,
      merged: this.#merged(matches),
    };
    find('#top-down').ariaPressed = String(!shape.bottomUp);
    find('#bottom-up').ariaPressed = String(shape.bottomUp);
    for (const button of find('#widths').querySelectorAll('button'))
      button.ariaPressed = String(button.value === numbersText(...shape.widthRuns));
    this.#flame.show(shape, numbersIn(zoom), keepsPlace);
  }

  rezoom() {
    this.#flame.zoomTo(numbersIn(this.#address.state.zoom));
  }

  /** @param {Uint8Array | null} matches */
  search(matches) {
    this.#matches = matches;
    if (matches) this.#flame.revealWidest(({ code }) => matches[code] === 1);
    this.repaint();
  }

  repaint() {
    this.#flame.repaint();
  }

  /**
   * @param {import('./selection.js').Choice} choice
   * @param {string[]} alternatives
   */
  showEmptiness({ hasNames, narrows, pick, range }, alternatives) {
    const { shape, width } = this.#flame.root;
    const shown = shape.widthRuns.map((run) => shape.weights[run]);
    let message = '';
    let details = alternatives;
    // Lost samples pass any filter by name, so alone they are no match for one.
    if (shown.every(({ samples, nodes }) => (hasNames ? samples : nodes.total[0]) === 0)) {
      message = narrows ? 'No sample passes the filters.' : 'The recording holds no samples.';
      if (pick) {
        message = 'No sample lies in this stretch.';
        details = [...details, 'It may be shorter than a period, or have been off the CPU.'];
      } else if (range) {
        details = [...details, `The time range is ${formatRange(range)}`];
      }
    } else if (shape.merged && width === 0) {
      message = `None of these samples is in ${shape.merged.name}.`;
      details = ['Reset shows the whole graph.'];
    }
    find('#empty').hidden = !message;
    find('#flame').hidden = Boolean(message);
    find('#empty strong').textContent = message;
    find('#empty ul').replaceChildren(...details.map((line) => make('li', {}, line)));
  }

  /**
   * @param {Uint8Array | null} matches
   * @returns {Shape['merged']}
   */
  #merged(matches) {
    const { functions } = this.#calls.data;
    const { merged, search } = this.#address.state;
    if (merged === 'matches' && matches)
      return { code: 0, name: `the matches of ${search?.trim()}`, functions: matches };
    const [code] = numbersIn(merged);
    if (!code || code >= functions.length) return null;
    const only = new Uint8Array(functions.length).fill(1, code, code + 1);
    return { code, name: functions[code].name, functions: only };
  }

  /** @returns {import('./flame.js').Captions} */
  #captions() {
    const { functions } = this.#calls.data;
    const mode = this.#mode;
    /** @param {Frame} frame */
    const name = ({ code, parent, shape: { merged, bottomUp } }) =>
      merged && !parent
        ? `${merged.name}, all calls, with ${bottomUp ? 'callers' : 'callees'}`
        : functions[code].name;
    /** @param {Frame} frame */
    const fill = (frame) => {
      const isOfMatches = frame.shape.merged?.code === 0;
      if (isOfMatches) return frame.parent ? mode.fill(frame) : colour('match');
      if (!this.#matches) return mode.fill(frame);
      return colour(this.#matches[frame.code] ? 'match' : 'faded');
    };
    return {
      name,
      fill,
      note: mode.note,
      summarize: (frame) =>
        [name(frame), ...mode.costs(frame).map((cost) => cost.join(' '))].join(' · '),
      describe(frame) {
        const code = functions[frame.code];
        const kind = code.kind === 'marker' ? '' : KIND_NAMES[code.kind];
        return {
          title: frame.parent ? code.name : name(frame),
          facts: [
            ...mode.costs(frame),
            ['Source', sourceOf(code)],
            ['Module', code.module],
            kind && mode.coloursKinds ? ['Kind', swatch(code.kind), kind] : ['Kind', kind],
          ],
        };
      },
    };
  }
}
