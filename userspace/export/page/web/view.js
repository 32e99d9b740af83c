// Keeps the parts of the page in step with the address, and works out only what a change touches.
import { Address } from './address.js';
import { Calls } from './calls.js';
import { showPick } from './details.js';
import { diffMode, showVerdicts } from './diff_mode.js';
import { find, make } from './dom.js';
import { Filters } from './filters.js';
import { counted, formatRange, formatShare, formatWeight, shortPlace, sourceOf } from './format.js';
import { Graph } from './graph.js';
import { STATE_NAMES, showLegend, swatch } from './palette.js';
import { findMatches, SEARCH_HINT } from './search.js';
import { Choice, DIMENSIONS, statesOf } from './selection.js';
import { singleMode } from './single_mode.js';
import { countersSheet, slowestSheet, spansSheet, stallsSheet } from './span_sheets.js';
import { Table } from './table.js';
import { Timeline } from './timeline.js';

/** @typedef {import('./address.js').Key} Key */

export class View {
  address = new Address(() => this.#update());
  /** @type {import('./address.js').State | null} the state that the page shows */
  #shown = null;
  /** @type {Uint8Array | null} */
  #matches = null;
  #searchFault = '';
  #table = new Table();
  #choice;
  #tallies;
  #weights;
  #whole;
  #calls;
  #mode;
  #filters;
  #graph;

  /** @param {import('./data.js').Data} data */
  constructor(data) {
    const { verdicts } = data;
    const calls = new Calls(data);
    const choice = new Choice(data, {});
    this.#calls = calls;
    this.#choice = choice;
    this.#tallies = data.runs.map((_, run) => choice.tally(run));
    this.#weights = this.#weigh();
    const times = this.#tallies[0].byContext;
    this.#whole = times.reduce((sum, ns) => sum + ns, 0);
    this.#mode = verdicts
      ? diffMode(verdicts, calls, this.#weights)
      : singleMode(data, () => this.#weights[0]);
    this.#filters = new Filters(data, this.address);
    this.#graph = new Graph(calls, this.#mode, this.address);
    // The verdicts hold for all of two recordings, and for no part of them.
    const showing = { choice, times, leaves: this.#leaves, matches: null };
    this.timeline = verdicts ? null : new Timeline(calls, this.address, showing);
    for (const id of ['#activity', '#below-tracks']) find(id).hidden = Boolean(verdicts);
    if (verdicts) showVerdicts(verdicts);
    this.#update();
    this.repaint();
  }

  get showsOwnCode() {
    const { own_frames, opens_own } = this.#calls.data;
    const { frames = opens_own ? 'own' : 'all' } = this.address.state;
    return own_frames !== '' && frames === 'own';
  }

  get #leaves() {
    return this.#calls.data.leaves[this.showsOwnCode ? 'own' : 'all'];
  }

  /** @param {import('./calls.js').Weights[]} outdated */
  #weigh(outdated = []) {
    return this.#tallies.map((tally, run) =>
      this.#calls.weigh(tally, this.#leaves, outdated[run]?.nodes),
    );
  }

  repaint() {
    const states = statesOf(this.#calls.data);
    const offCpu = Object.entries(STATE_NAMES).filter(([state]) => states.includes(state));
    showLegend('#legend', this.#mode.legend);
    showLegend('#states', Object.fromEntries(offCpu));
    for (const part of [this.timeline, this.#graph, this.#table]) part?.repaint();
  }

  #update() {
    const { data } = this.#calls;
    const [old, { state }] = [this.#shown, this.address];
    this.#shown = state;
    /** @param {Key[]} keys */
    const changed = (...keys) => keys.some((key) => old?.[key] !== state[key]);
    const isFiltered = changed(...DIMENSIONS.map(([key]) => key), 'span', 'range');
    const isChosen = (isFiltered || changed('pick')) && !data.verdicts;
    if (isChosen) {
      const choice = new Choice(data, state);
      this.#choice = choice;
      this.#tallies = [choice.tally(0)];
    }
    if (isChosen || (old && changed('frames'))) this.#weights = this.#weigh(this.#weights);
    const isWeighed = !old || isChosen || changed('frames');
    if (!old || isChosen) this.#showChoice();
    if (changed('pick')) showPick(data, this.#choice.pick, (pick) => this.timeline?.goTo({ pick }));
    if (changed('search')) this.#search();

    const isReshaped = changed('up', 'merged', 'frames');
    if (isWeighed || isReshaped || changed('widths') || (changed('search') && state.merged)) {
      this.#graph.reshape(this.#weights, this.#matches, !isReshaped);
      this.#graph.showEmptiness(this.#choice, this.#filters.alternatives(this.#choice.state));
    } else if (changed('zoom')) {
      this.#graph.rezoom();
    }
    if (changed('search') || isReshaped) this.#graph.search(this.#matches);
    if (isWeighed || changed('search')) this.#showMatched();
    this.#showSheet(
      !old || isFiltered || changed('table', 'of', 'hidden'),
      isWeighed || changed('search'),
    );

    const [choice, times] = [this.#choice, this.#tallies[0].byContext];
    this.timeline?.show({ choice, times, leaves: this.#leaves, matches: this.#matches });
    find('#own-frames').ariaPressed = String(this.showsOwnCode);
    find('#all-frames').ariaPressed = String(!this.showsOwnCode);
    find('#reset').toggleAttribute('disabled', !state.zoom && !state.merged);
  }

  #showChoice() {
    const [{ narrows, range, pick }, [{ samples, nodes }]] = [this.#choice, this.#weights];
    this.#filters.show(this.#choice, this.#tallies[0].byContext);
    const share = narrows ? `, ${formatShare(nodes.total[0], this.#whole)} of all` : '';
    find('#selected').replaceChildren(
      make('b', {}, formatWeight(nodes.total[0])),
      ` in ${counted(samples, 'sample')}${share}`,
    );
    find('#range-label').textContent = range && !pick ? formatRange(range) : '';
    find('#clear').toggleAttribute('disabled', !narrows);
  }

  #search() {
    const input = /** @type {HTMLInputElement} */ (find('#search'));
    const typed = this.address.state.search ?? '';
    if (input.value !== typed) input.value = typed;
    [this.#matches, this.#searchFault] = [null, ''];
    try {
      this.#matches = findMatches(this.#calls.data.functions, typed);
    } catch (error) {
      this.#searchFault = /** @type {SyntaxError} */ (error).message;
    }
    input.ariaInvalid = String(this.#searchFault !== '');
  }

  /** Those that have time, and that match the search if there is one. */
  #listedFunctions() {
    const matches = this.#matches;
    const totals = this.#weights.map(({ functions }) => functions.total);
    const codes = [];
    for (let code = 1; code < totals[0].length; ++code) {
      if ((!matches || matches[code]) && totals.some((total) => total[code] > 0)) codes.push(code);
    }
    return codes;
  }

  #showMatched() {
    const [status, matches] = [find('#matched'), this.#matches];
    const count = matches ? this.#listedFunctions().length : 0;
    find('#of-matches').hidden = count === 0;
    if (!matches) return status.replaceChildren(this.#searchFault);
    if (!matches.includes(1)) return status.replaceChildren(`No function matches. ${SEARCH_HINT}`);
    if (count === 0) {
      const cure = this.showsOwnCode ? 'Try All frames.' : 'Other samples have one.';
      return status.replaceChildren(`No match is shown here. ${cure}`);
    }
    const shares = this.#weights.map((run) =>
      formatShare(this.#calls.timeUnder(matches, run), run.nodes.total[0]),
    );
    status.replaceChildren(make('b', {}, shares.join(' → ')), ` in ${counted(count, 'function')}`);
  }

  /** @returns {import('./table.js').Sheet} */
  #functionsSheet() {
    const { functions } = this.#calls.data;
    const states = statesOf(this.#calls.data);
    const waits = this.showsOwnCode && states.length > 1;
    const [{ functions: costs, states: times }] = this.#weights;
    // A runtime's own threads and an idle event loop wait all the time, and would always come first.
    /** @param {number} code */
    const isMostlyIdle = (code) =>
      functions[code].name === '[native]' ||
      times[states.indexOf('idle')]?.[code] > costs.self[code] / 2;
    return {
      titles: ['Function', functions.some(({ file, module }) => file || module) ? 'In' : ''],
      columns: this.#mode.columns,
      rows: this.#listedFunctions(),
      label: (code) => ({
        name: functions[code].name,
        place: shortPlace(functions[code]),
        hint: `${functions[code].module}\n${sourceOf(functions[code])}`.trim(),
      }),
      mark: this.#mode.coloursKinds ? (code) => swatch(functions[code].kind) : undefined,
      open: (code) => this.#graph.merge(code),
      isLast: waits ? isMostlyIdle : undefined,
    };
  }

  /**
   * A pick narrows the functions, and none of the lists that picks are made from.
   * @param {boolean} areAllStale
   * @param {boolean} areFunctionsStale
   */
  #showSheet(areAllStale, areFunctionsStale) {
    const choice = this.#choice;
    const { table = '', of, hidden } = this.address.state;
    /** @type {import('./span_sheets.js').GoTo} */
    const goTo = (change) => this.timeline?.goTo(change);
    const sheets = new Map([
      ['spans', () => spansSheet(choice, goTo)],
      ['slowest', () => slowestSheet(choice, goTo, of)],
      ['stalls', () => stallsSheet(choice, goTo)],
      ['counters', () => countersSheet(choice)],
    ]);
    const sheet = sheets.get(table);
    for (const id of ['#table', '#beside-table']) find(id).hidden = Boolean(hidden);
    find('#show-table').ariaPressed = String(!hidden);
    for (const tab of find('#sheets').querySelectorAll('button'))
      tab.ariaPressed = String(tab.value === (sheet ? table : ''));
    if (hidden) return;
    if (areAllStale || (!sheet && areFunctionsStale))
      this.#table.show(sheet ? sheet() : this.#functionsSheet());
    if (table === 'slowest') this.#table.choose(choice.pick?.span ?? null);
    if (table === 'stalls') this.#table.choose(choice.pick?.stall ?? null);
  }
}
