// The names beside the tracks that are in view, with the buttons that open and choose them.
import { find, make } from './dom.js';
import { formatShare } from './format.js';

/**
 * @typedef {import('./timeline_lines.js').Band} Band
 * @typedef {{toggle: (band: Band) => void, choose: (change: import('./address.js').State) => void}} LabelActions
 */

/**
 * @param {Band} band
 * @param {import('./selection.js').Choice} choice
 * @param {string} share
 * @param {LabelActions} actions
 */
function labelOf(band, { state }, share, actions) {
  const { track, isOpen, top, bottom, lines } = band;
  const filter = Object.entries(track.filter);
  const isChosen =
    filter.length > 0 &&
    filter.every(
      ([key, value]) => state[/** @type {import('./address.js').Key} */ (key)] === value,
    );
  const toggle = make('button', {
    id: `open-${track.id}`,
    class: 'toggle',
    'aria-expanded': String(isOpen),
    'aria-label': `Details of ${track.name}`,
    title: 'Spans, counters and flame chart',
  });
  toggle.addEventListener('click', () => actions.toggle(band));
  const name = make(
    'button',
    {
      id: `choose-${track.id}`,
      class: 'choose',
      title: `${track.name}\n${track.hint}`.trim(),
      'aria-pressed': String(isChosen),
    },
    make('span', {}, track.name, track.hint ? make('i', {}, ` ${track.hint}`) : ''),
    make('span', { class: 'share' }, share),
  );
  const cleared = { isolate: undefined, thread: undefined, process: undefined, pick: undefined };
  name.addEventListener('click', () =>
    actions.choose({ ...cleared, ...(isChosen ? {} : track.filter) }),
  );
  const captions = lines
    .filter(({ label }) => label)
    .map(({ label = '', top: y }) =>
      make('p', { style: `top: ${y - top}px`, title: label }, label),
    );
  const style = `top: ${top}px; height: ${bottom - top}px`;
  return make('div', { style }, toggle, name, ...captions);
}

/**
 * @param {Band[]} bands
 * @param {import('./selection.js').Choice} choice
 * @param {Float64Array} times by context
 * @param {LabelActions} actions
 */
export function showLabels(bands, choice, times, actions) {
  /** @param {number} context */
  const passing = (context) => times[context] * choice.passes[context];
  const whole = times.reduce((sum, _, context) => sum + passing(context), 0);
  const holder = find('#lanes');
  const focused = holder.contains(document.activeElement) ? document.activeElement?.id : '';
  const labels = bands.map((band) => {
    const ns = band.track.contexts.reduce((sum, context) => sum + passing(context), 0);
    return labelOf(band, choice, formatShare(ns, whole), actions);
  });
  holder.replaceChildren(...labels);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
