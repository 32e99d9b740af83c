// The card that describes a frame.
import { clamp, find, make } from './dom.js';

/** @typedef {{title: string, facts: [string, ...(Node | string)[]][]}} Description */

/**
 * @param {Description} description facts without a value are left out
 * @param {number} x
 * @param {number} y a point in the window that the card must not cover
 */
export function showTooltip({ title, facts }, x, y) {
  const card = find('#tooltip');
  const entries = facts
    .filter(([, value]) => value)
    .flatMap(([label, ...value]) => [make('dt', {}, label), make('dd', {}, ...value)]);
  card.replaceChildren(make('code', {}, title), make('dl', {}, ...entries));
  card.hidden = false;
  const { offsetWidth, offsetHeight } = card;
  const left = clamp(x + 12, 4, document.documentElement.clientWidth - offsetWidth - 4);
  const top = y + 20 + offsetHeight > innerHeight ? y - 16 - offsetHeight : y + 16;
  card.style.translate = `${Math.round(left)}px ${Math.round(Math.max(4, top))}px`;
}

export function hideTooltip() {
  find('#tooltip').hidden = true;
}
