// What the table can list of the timeline: spans by name, the slowest spans, stalls and counters.
import { numbersIn } from './address.js';
import { firstWhere } from './arrays.js';
import {
  formatCount,
  formatDuration,
  formatMoment,
  formatNumber,
  formatWeight,
  WEIGHT_TITLES,
} from './format.js';
import { spanSwatch } from './palette.js';
import { slowestSpans, spanDurations, spanFigures } from './span_figures.js';

/**
 * @typedef {import('./table.js').Sheet} Sheet
 * @typedef {import('./selection.js').Choice} Choice
 * @typedef {(change: import('./address.js').State) => void} GoTo also brings the pick into view
 */

const MOST_SLOWEST = 1000;

/**
 * @param {import('./data.js').Data} data
 * @param {number} group
 */
export function nameOfGroup({ span_names }, group) {
  return span_names[group >> 1] + (group & 1 ? ' (async)' : '');
}

/** @param {import('./data.js').Owner} owner */
export function nameOfOwner({ isolate, thread, strand, thread_strand }) {
  return strand === thread_strand ? thread : isolate;
}

/**
 * @param {string} title
 * @param {(row: number) => number} key
 * @param {(value: number) => string} format
 * @returns {import('./table.js').Column}
 */
function plainColumn(title, key, format = formatDuration, extra = false) {
  return { title, key, extra, width: 74, cell: (row) => ({ text: format(key(row)) }) };
}

/** @param {(row: number) => number} key */
function momentColumn(key) {
  return { ...plainColumn('At', key, (ns) => formatMoment(ns, 1e5)), width: 90 };
}

/**
 * @param {Choice} choice
 * @param {GoTo} goTo
 * @returns {Sheet}
 */
export function spansSheet(choice, goTo) {
  const { data } = choice;
  const figures = spanFigures(choice);
  /** @param {keyof import('./span_figures.js').SpanFigures} key */
  const figure = (key) => (/** @type {number} */ group) => figures.get(group)?.[key] ?? 0;
  return {
    titles: ['Span', ''],
    columns: [
      plainColumn('Total', figure('total')),
      plainColumn('Count', figure('count'), formatCount, true),
      plainColumn('p50', figure('p50')),
      plainColumn('p99', figure('p99'), formatDuration, true),
      plainColumn('Max', figure('max')),
      plainColumn(WEIGHT_TITLES[data.unit], figure('cpu'), formatWeight, true),
    ],
    rows: [...figures.keys()],
    label: (group) => ({
      name: nameOfGroup(data, group),
      place: '',
    }),
    mark: spanSwatch,
    open(group) {
      if (group === null) return;
      const isOfGroup = (/** @type {number} */ span) => data.spans.group[span] === group;
      const [slowest] = slowestSpans(spanDurations(choice), isOfGroup, 1);
      goTo({ table: 'slowest', of: String(group), pick: `span-${slowest}` });
    },
    remark: 'Choose a row to see its slowest spans.',
  };
}

/**
 * @param {Choice} choice
 * @param {GoTo} goTo
 * @param {string | undefined} of the one group to list
 * @returns {Sheet}
 */
export function slowestSheet(choice, goTo, of) {
  const { data, state } = choice;
  const { group, owner, begin } = data.spans;
  const [only = -1] = numbersIn(of).filter((each) => each < 2 * data.span_names.length);
  const named = state.span === undefined ? -1 : data.span_names.indexOf(state.span);
  const durations = spanDurations(choice);
  /** @param {number} span */
  const wanted = (span) =>
    only >= 0 ? group[span] === only : named < 0 || group[span] >> 1 === named;
  return {
    titles: ['Span', 'In'],
    columns: [plainColumn('Time', (span) => durations[span]), momentColumn((span) => begin[span])],
    rows: slowestSpans(durations, wanted, MOST_SLOWEST),
    label: (span) => ({
      name: nameOfGroup(data, group[span]),
      place: nameOfOwner(data.owners[owner[span]]),
    }),
    mark: (span) => spanSwatch(group[span]),
    open: (span) => goTo({ pick: span === null ? undefined : `span-${span}` }),
    remark: only >= 0 ? `The slowest of ${nameOfGroup(data, only)}.` : '',
  };
}

/**
 * @param {Choice} choice
 * @param {GoTo} goTo
 * @returns {Sheet}
 */
export function stallsSheet(choice, goTo) {
  const { stalls, owners, stall_caveat } = choice.data;
  const { state, vm_tag, user_tag, span } = choice.state;
  const isUnheeded = (state ?? vm_tag ?? user_tag ?? span) !== undefined;
  const { from, to } = choice.range ?? { from: -Infinity, to: Infinity };
  /** @param {import('./data.js').Stall} stall */
  const passes = (stall) =>
    stall.from < to && stall.to > from && choice.admits(owners[stall.owner]);
  return {
    titles: ['Callback', 'In'],
    columns: [
      plainColumn('Time', (at) => stalls[at].to - stalls[at].from),
      momentColumn((at) => stalls[at].from),
    ],
    rows: [...stalls.keys()].filter((at) => passes(stalls[at])),
    label(at) {
      const { name, place, owner, may_be_several } = stalls[at];
      const parts = [
        place,
        may_be_several ? 'may be several calls' : '',
        nameOfOwner(owners[owner]),
      ];
      return { name, place: parts.filter(Boolean).join(' · ') };
    },
    open: (at) => goTo({ pick: at === null ? undefined : `stall-${at}` }),
    remark: `${stall_caveat}${isUnheeded ? ' States, tags and spans do not filter this list.' : ''}`,
  };
}

/**
 * As in a report, a range has the value that held at its start.
 * @param {import('./data.js').Counter} counter
 * @param {import('./data.js').Range | null} range
 * @param {(owner: number) => boolean} admits
 */
export function counterFigures({ time, owner, value }, range, admits = () => true) {
  const { from, to } = range ?? { from: -Infinity, to: Infinity };
  let held = firstWhere(0, time.length, (at) => time[at] > from) - 1;
  while (held >= 0 && !admits(owner[held])) --held;
  const first =
    time[held] === from ? firstWhere(0, held, (at) => time[at] >= from) : Math.max(0, held);
  const figures = { count: 0, least: Infinity, mean: 0, most: -Infinity };
  for (let at = first; at < time.length && time[at] < to; ++at) {
    if (!admits(owner[at]) || (time[at] < from && at !== held)) continue;
    ++figures.count;
    figures.least = Math.min(figures.least, value[at]);
    figures.most = Math.max(figures.most, value[at]);
    figures.mean += value[at] / figures.count - figures.mean / figures.count;
  }
  return figures;
}

/**
 * @param {Choice} choice
 * @returns {Sheet}
 */
export function countersSheet(choice) {
  const { counters, owners } = choice.data;
  const admitted = owners.map((owner) => choice.admits(owner));
  const figures = counters.map((each) => counterFigures(each, choice.range, (at) => admitted[at]));
  /** @type {(title: string, key: 'count' | 'least' | 'mean' | 'most') => import('./table.js').Column} */
  const column = (title, key) => ({
    ...plainColumn(title, (at) => figures[at][key], formatNumber, key === 'count'),
    width: 90,
  });
  return {
    titles: ['Counter', 'In'],
    columns: [
      column('Values', 'count'),
      column('Least', 'least'),
      column('Mean', 'mean'),
      column('Most', 'most'),
    ],
    rows: [...counters.keys()].filter((at) => figures[at].count > 0),
    label: (at) => ({ name: counters[at].name, place: nameOfOwner(owners[counters[at].owner[0]]) }),
    open() {},
  };
}
