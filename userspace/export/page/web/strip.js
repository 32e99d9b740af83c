// The strip of activity: its lanes, and the time range that is chosen on it.
import { bindKeys, clamp, find, freshCanvas, make, oncePerFrame } from './dom.js';
import { formatCount, formatMoment, formatShare } from './format.js';
import { paintStrip } from './strip_paint.js';

const MOST_LANES = 7;
const KEY_STEPS = 50;
// A press that moves fewer pixels is a click.
const LEAST_DRAG = 3;

export class Strip {
  /** @type {import('./calls.js').Span | null} */
  span = null;
  #track = find('#track');
  /** @type {import('./data.js').Dimension} */
  #dimension;
  #names;
  #lanes;
  #data;
  #filters;
  #changed;
  repaint = oncePerFrame(() => this.#paint());

  /**
   * @param {import('./data.js').Data} data
   * @param {import('./filters.js').Filters} filters
   * @param {() => void} changed
   */
  constructor(data, filters, changed) {
    this.#data = data;
    this.#filters = filters;
    this.#changed = changed;
    const hasIsolates = filters.values('isolate').some(([name]) => name !== '[no isolate]');
    const dimension = hasIsolates ? 'isolate' : 'thread';
    this.#dimension = dimension;
    const values = filters.values(dimension);
    const own = values.length > MOST_LANES ? MOST_LANES - 1 : values.length;
    this.#names = values.slice(0, own).map(([name]) => name);
    this.#lanes = {
      count: Math.min(values.length, MOST_LANES),
      ofContext: Int32Array.from(data.contexts, (context) => {
        const lane = this.#names.indexOf(context[dimension]);
        return context.lost ? -1 : lane < 0 ? own : lane;
      }),
    };

    /** @type {(name: string, ns: number) => HTMLButtonElement} */
    const addLabel = (name, ns) => {
      const share = make('span', {}, formatShare(ns, filters.whole));
      return find('#lanes').appendChild(
        make('button', { title: name }, make('span', {}, name), share),
      );
    };
    values.slice(0, own).forEach(([name, ns], at) => {
      addLabel(name, ns).addEventListener('click', () => {
        filters.choose(dimension, filters.chosen(dimension) === name ? -1 : at);
      });
    });
    if (own < values.length) {
      const rest = values.slice(own).reduce((sum, [, ns]) => sum + ns, 0);
      addLabel(`${formatCount(values.length - own)} others`, rest).disabled = true;
    }

    new ResizeObserver(this.repaint).observe(this.#track);
    this.#track.addEventListener('pointerdown', (event) => this.#drag(event));
    bindKeys(this.#track, {
      ArrowLeft: ({ shiftKey }) => this.#nudge(-1, shiftKey),
      ArrowRight: ({ shiftKey }) => this.#nudge(1, shiftKey),
      Escape: () => this.select(null),
    });
    this.#showSpan();
  }

  /** @param {import('./calls.js').Span | null} span */
  select(span) {
    this.span = span && { from: Math.round(span.from), to: Math.round(span.to) };
    this.#showSpan();
    this.#changed();
  }

  #showSpan() {
    const { span } = this;
    const length = this.#data.runs[0].length_us;
    const range = find('#range');
    range.hidden = !span;
    const step = length / 1000;
    find('#range-label').textContent = span
      ? `${formatMoment(span.from, step)} – ${formatMoment(span.to, step)}`
      : 'Drag to select a range';
    if (!span) return;
    range.style.left = `${(100 * span.from) / length}%`;
    range.style.width = `${(100 * (span.to - span.from)) / length}%`;
  }

  /** @param {PointerEvent} press */
  #drag(press) {
    if (press.button !== 0) return;
    const track = this.#track;
    const length = this.#data.runs[0].length_us;
    const { left, width } = track.getBoundingClientRect();
    /** @param {PointerEvent} event */
    const follow = (event) => {
      const ends = [press, event].map(
        ({ clientX }) => clamp((clientX - left) / width, 0, 1) * length,
      );
      const dragged = Math.abs(event.clientX - press.clientX) >= LEAST_DRAG;
      this.select(dragged ? { from: Math.min(...ends), to: Math.max(...ends) } : null);
    };
    const done = new AbortController();
    track.setPointerCapture(press.pointerId);
    track.addEventListener('pointermove', follow, { signal: done.signal });
    track.addEventListener('pointerup', follow, { signal: done.signal });
    track.addEventListener('lostpointercapture', () => done.abort(), { once: true });
  }

  /**
   * @param {number} direction
   * @param {boolean} resize
   */
  #nudge(direction, resize) {
    const last = this.#data.runs[0].length_us;
    const step = last / KEY_STEPS;
    if (!this.span) return this.select({ from: 0, to: 5 * step });
    const { from, to } = this.span;
    if (resize) return this.select({ from, to: clamp(to + direction * step, from + step, last) });
    const shift = clamp(direction * step, -from, last - to);
    this.select({ from: from + shift, to: to + shift });
  }

  #paint() {
    const { clientWidth, clientHeight } = this.#track;
    if (clientWidth === 0) return;
    const pen = freshCanvas(this.#track, clientWidth, clientHeight);
    paintStrip(pen, clientWidth, this.#data, this.#lanes, this.#filters.passes());
    this.#names.forEach((name, at) => {
      find('#lanes').children[at].ariaPressed = String(
        name === this.#filters.chosen(this.#dimension),
      );
    });
  }
}
