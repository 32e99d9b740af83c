// Says what a span is, and above the flame graph, what has been picked.
import { numbersText } from './address.js';
import { find, make } from './dom.js';
import { formatDuration, formatMoment } from './format.js';
import { nameOfGroup, nameOfOwner } from './span_sheets.js';
import { wakersIn } from './wakers.js';

const MOST_WAKERS_SHOWN = 3;

/**
 * @param {import('./data.js').Data} data
 * @param {import('./selection.js').Pick} pick
 * @returns {import('./tooltip.js').Description}
 */
export function describePick(data, { span, stall, strand, from, to }) {
  const { spans, owners, stalls } = data;
  /** @type {(title: string, owner: string, doubt?: string) => import('./tooltip.js').Description} */
  const described = (title, owner, doubt = '') => ({
    title,
    facts: [
      ['Time', formatDuration(to - from) + doubt],
      ['At', formatMoment(from, Math.min(1e5, to - from))],
      ['In', owner],
    ],
  });
  if (span !== undefined) {
    const doubt = spans.unfinished[span] ? ', unfinished' : '';
    const owner = nameOfOwner(owners[spans.owner[span]]);
    return described(nameOfGroup(data, spans.group[span]), owner, doubt);
  }
  if (stall !== undefined) {
    const { name, owner, may_be_several } = stalls[stall];
    const doubt = may_be_several ? ', may be several calls' : '';
    return described(name, nameOfOwner(owners[owner]), doubt);
  }
  const thread = owners.find((owner) => owner.thread_strand === strand)?.thread;
  return described(
    'Samples',
    thread ?? owners.find((owner) => owner.strand === strand)?.isolate ?? '',
  );
}

/**
 * @param {import('./data.js').Data} data
 * @param {import('./selection.js').Pick | null} pick
 * @param {(pick: string) => void} goTo
 */
export async function showPick(data, pick, goTo) {
  find('#picked').hidden = !pick;
  if (!pick) return;
  /** @type {(fact: [string, ...(Node | string)[]]) => HTMLElement} */
  const entry = ([label, ...value]) =>
    make('div', { class: 'fact' }, make('dt', {}, label), make('dd', {}, ...value));
  const { title, facts } = describePick(data, pick);
  // If another pick comes first, the arguments go to a list that is no longer shown.
  const list = make('dl', {}, ...facts.map(entry));
  find('#picked > div').replaceChildren(make('code', { class: 'subject' }, title), list);
  for (const { waker, ns } of wakersIn(data, pick).slice(0, MOST_WAKERS_SHOWN)) {
    const owner = waker.owner === undefined ? undefined : data.owners[waker.owner];
    const who = owner
      ? make('button', { title: 'Show what it did meanwhile' }, owner.thread)
      : waker.name;
    if (owner && who instanceof HTMLElement)
      who.addEventListener('click', () =>
        goTo(numbersText(owner.thread_strand, pick.from, pick.to)),
      );
    const code = waker.stack.length > 0 ? [' in ', make('code', {}, waker.stack.join(' < '))] : [];
    list.append(entry([`${formatDuration(ns)} woken by`, who, ...code]));
  }
  if (pick.span === undefined) return;
  const given = Object.entries(await data.argumentsOf(pick.span));
  list.append(...given.map(([key, value]) => entry([key, make('code', {}, value)])));
}
