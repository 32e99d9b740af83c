// Holds what the user has chosen, and keeps the parts of the page in step with it.
import { Calls } from './calls.js';
import { diffMode, showVerdicts } from './diff_mode.js';
import { find, make, oncePerFrame } from './dom.js';
import { Filters } from './filters.js';
import { Flame } from './flame.js';
import { counted, formatDuration, formatShare, sourceOf } from './format.js';
import { RUN_NAMES } from './header.js';
import { colour, KIND_NAMES, showLegend, swatch } from './palette.js';
import { findMatches } from './search.js';
import { singleMode } from './single_mode.js';
import { Strip } from './strip.js';
import { Table } from './table.js';

export class View {
  /** @type {Uint8Array | null} */
  #matches = null;
  /** @type {import('./frames.js').Shape} */
  #shape;
  #data;
  #mode;
  #filters;
  #strip;
  #flame;
  #table;

  /** @param {import('./data.js').Data} data */
  constructor(data) {
    const { verdicts } = data;
    const reweigh = oncePerFrame(() => this.#reweigh());
    const weights = () => this.#shape.weights;
    this.#data = data;
    // The verdicts hold for all of two recordings, and for no part of them.
    find('#activity').hidden = Boolean(verdicts);
    if (verdicts) showVerdicts(verdicts);
    this.#filters = new Filters(data, () => {
      this.#strip.repaint();
      reweigh();
    });
    this.#strip = new Strip(data, this.#filters, reweigh);

    const calls = new Calls(data);
    const widthRuns = data.runs.map((_, run) => run);
    this.#shape = { calls, weights: this.#weigh(calls), widthRuns, bottomUp: false, merged: 0 };
    this.#mode = verdicts ? diffMode(verdicts, calls, weights()) : singleMode(data, weights);
    /** @param {number} merged */
    const merge = (merged) => this.reshape({ merged });
    this.#flame = new Flame(this.#shape, this.#captions(), merge);
    this.#table = new Table(data.functions, this.#mode.columns, merge);
    if (verdicts) this.#offerWidths();
    this.reshape({});
    this.#showWeights();
    this.repaint();
  }

  get bottomUp() {
    return this.#shape.bottomUp;
  }

  /** @param {Partial<import('./frames.js').Shape>} change */
  reshape(change) {
    this.#shape = { ...this.#shape, ...change };
    find('#top-down').ariaPressed = String(!this.bottomUp);
    find('#bottom-up').ariaPressed = String(this.bottomUp);
    this.#showEmptiness();
    this.#flame.show(this.#shape, 'weights' in change || 'widthRuns' in change);
  }

  clearFilters() {
    this.#filters.clear();
    this.#strip.select(null);
  }

  /** @param {HTMLInputElement} input */
  search(input) {
    try {
      this.#matches = findMatches(this.#data.functions, input.value);
    } catch (error) {
      input.ariaInvalid = 'true';
      find('#matched').textContent = /** @type {SyntaxError} */ (error).message;
      return;
    }
    input.ariaInvalid = 'false';
    this.#showFunctions();
    this.#flame.repaint();
  }

  repaint() {
    showLegend(this.#mode.legend);
    for (const part of [this.#strip, this.#flame, this.#table]) part.repaint();
  }

  #offerWidths() {
    const group = find('#widths');
    group.hidden = false;
    for (const [title, widthRuns] of Object.entries({ Both: [0, 1], Before: [0], After: [1] })) {
      const hint = `Widths are the time ${widthRuns.map((run) => RUN_NAMES[run].toLowerCase()).join(' plus the time ')}`;
      const button = make(
        'button',
        { title: hint, 'aria-pressed': String(widthRuns.length > 1) },
        title,
      );
      group.appendChild(button).addEventListener('click', () => {
        for (const other of group.children) other.ariaPressed = String(other === button);
        this.reshape({ widthRuns });
      });
    }
  }

  /** @returns {import('./flame.js').Captions} */
  #captions() {
    const { functions } = this.#data;
    const mode = this.#mode;
    /** @param {import('./frames.js').Frame} frame */
    const name = ({ code, parent, shape }) =>
      functions[code].name +
      (code && !parent ? `, all calls, with ${shape.bottomUp ? 'callers' : 'callees'}` : '');
    return {
      name,
      note: mode.note,
      fill: (frame) =>
        this.#matches ? colour(this.#matches[frame.code] ? 'match' : 'faded') : mode.fill(frame),
      summarize: (frame) =>
        [name(frame), ...mode.costs(frame).map((cost) => cost.join(' '))].join(' · '),
      describe(frame) {
        const code = functions[frame.code];
        return {
          title: code.name,
          facts: [
            ...mode.costs(frame),
            ['Source', sourceOf(code)],
            ['Module', code.module],
            ['Kind', code.kind === 'marker' ? '' : swatch(code.kind), KIND_NAMES[code.kind]],
          ],
        };
      },
    };
  }

  /** @param {Calls} calls */
  #weigh(calls) {
    const { runs, contexts } = this.#data;
    const passes = this.#filters.passes();
    return runs.map((_, run) =>
      calls.weigh(
        passes.map((pass, at) => (contexts[at].run === run ? pass : 0)),
        this.#strip.span,
      ),
    );
  }

  #reweigh() {
    this.reshape({ weights: this.#weigh(this.#shape.calls) });
    this.#showWeights();
  }

  get #narrowed() {
    return this.#filters.narrowed || this.#strip.span !== null;
  }

  #showWeights() {
    const [{ samples, nodes }] = this.#shape.weights;
    const share = this.#narrowed
      ? `, ${formatShare(nodes.total[0], this.#filters.whole)} of all`
      : '';
    find('#selected').replaceChildren(
      make('b', {}, formatDuration(nodes.total[0])),
      ` in ${counted(samples, 'sample')}${share}`,
    );
    find('#clear').toggleAttribute('disabled', !this.#narrowed);
    this.#showFunctions();
  }

  #showEmptiness() {
    const { weights, widthRuns, merged } = this.#shape;
    const shown = widthRuns.map((run) => weights[run]);
    let message = '';
    let details = this.#filters.alternatives();
    // Lost samples pass any filter by name, so alone they are no match for one.
    if (
      shown.every(({ samples, nodes }) => (this.#filters.narrowed ? samples : nodes.total[0]) === 0)
    ) {
      message = this.#narrowed
        ? 'No sample passes the filters.'
        : 'The recording holds no samples.';
      if (this.#strip.span) details.push(`The time range is ${find('#range-label').textContent}`);
    } else if (merged && shown.every(({ functions }) => functions.total[merged] === 0)) {
      message = `None of these samples is in ${this.#data.functions[merged].name}.`;
      details = ['Reset shows the whole graph.'];
    }
    find('#empty').hidden = !message;
    find('#flame').hidden = Boolean(message);
    find('#empty strong').textContent = message;
    find('#empty ul').replaceChildren(...details.map((line) => make('li', {}, line)));
  }

  #showFunctions() {
    const { calls, weights } = this.#shape;
    const matches = this.#matches;
    const totals = weights.map(({ functions }) => functions.total);
    const codes = [];
    for (let code = 1; code < totals[0].length; ++code) {
      if ((!matches || matches[code]) && totals.some((total) => total[code] > 0)) codes.push(code);
    }
    this.#table.show(codes);

    if (!matches) return find('#matched').replaceChildren();
    if (codes.length === 0) return find('#matched').replaceChildren('No function matches');
    const shares = weights.map((run) =>
      formatShare(calls.timeUnder(matches, run), run.nodes.total[0]),
    );
    find('#matched').replaceChildren(
      make('b', {}, shares.join(' → ')),
      ` in ${counted(codes.length, 'function')}`,
    );
  }
}
