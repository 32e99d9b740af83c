// The stretch of time that is in view: its ruler, and the ways to pan and zoom it.
import { numbersText, rangeIn } from './address.js';
import { clamp, find, followDrag, freshCanvas, themed } from './dom.js';
import { formatMoment } from './format.js';

const NARROWEST_WINDOW_NS = 1000;
const TICK_SPACING = 100;
const ZOOM_PER_WHEEL_PIXEL = 0.004;

export class Ruler {
  #element = find('#ruler');
  #run;
  #address;

  /**
   * @param {import('./data.js').Run} run
   * @param {import('./address.js').Address} address
   */
  constructor(run, address) {
    this.#run = run;
    this.#address = address;
    this.#element.addEventListener('wheel', (event) => this.wheel(event, true));
    this.#element.addEventListener('pointerdown', (press) => this.drag(press, this.#element));
  }

  /** @returns {import('./data.js').Range} */
  get window() {
    const { from, to } = rangeIn(this.#address.state.window) ?? this.#run;
    return this.#bounded(from, to - from);
  }

  /**
   * @param {number} start
   * @param {number} wanted its length
   */
  #bounded(start, wanted) {
    const { from, to } = this.#run;
    const length = clamp(wanted, NARROWEST_WINDOW_NS, to - from);
    const begin = clamp(start, from, to - length);
    return { from: begin, to: begin + length };
  }

  /**
   * The value in the address for this stretch.
   * @param {number} start
   * @param {number} length
   */
  #value(start, length) {
    const { from, to } = this.#bounded(start, length);
    return to - from < this.#run.to - this.#run.from ? numbersText(from, to) : undefined;
  }

  /**
   * The value in the address that shows this range, with `margin` times its length on each side.
   * @param {import('./data.js').Range} range
   * @param {number} margin
   */
  around({ from, to }, margin) {
    const length = Math.max((to - from) * (1 + 2 * margin), NARROWEST_WINDOW_NS);
    return this.#value((from + to - length) / 2, length);
  }

  /** @param {number} clientX */
  timeAt(clientX) {
    const { left, width } = this.#element.getBoundingClientRect();
    const { from, to } = this.window;
    return from + clamp((clientX - left) / width, 0, 1) * (to - from);
  }

  /**
   * @param {number} factor above 1 to see more
   * @param {number} fixed the time that stays where it is, if it is in view
   */
  zoom(factor, fixed) {
    const { from, to } = this.window;
    const pivot = fixed >= from && fixed <= to ? fixed : (from + to) / 2;
    const length = Math.max((to - from) * factor, NARROWEST_WINDOW_NS);
    const start = pivot - ((pivot - from) * length) / (to - from);
    this.#address.set({ window: this.#value(start, length) }, 'window');
  }

  /** @param {number} share of the window */
  pan(share) {
    const { from, to } = this.window;
    this.#address.set({ window: this.#value(from + share * (to - from), to - from) }, 'window');
  }

  /**
   * @param {WheelEvent} event
   * @param {boolean} zooms even without Ctrl, which a pinch also sets
   */
  wheel(event, zooms) {
    const { deltaX, deltaY, shiftKey, ctrlKey, metaKey, clientX } = event;
    if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) {
      this.pan((deltaX || deltaY) / this.#element.clientWidth);
    } else if (zooms || ctrlKey || metaKey) {
      this.zoom(Math.exp(clamp(deltaY, -200, 200) * ZOOM_PER_WHEEL_PIXEL), this.timeAt(clientX));
    } else {
      return;
    }
    event.preventDefault();
  }

  /**
   * @param {PointerEvent} press
   * @param {HTMLElement} element
   */
  drag(press, element) {
    let x = press.clientX;
    followDrag(element, press, ({ clientX }) => {
      this.pan((x - clientX) / this.#element.clientWidth);
      x = clientX;
    });
  }

  /** @param {number} width that of the tracks, which a scroll bar may narrow */
  paint(width) {
    this.#element.style.width = `${width}px`;
    const height = this.#element.clientHeight;
    const pen = freshCanvas(this.#element, width, height);
    const { from, to } = this.window;
    const least = Math.max(1, ((to - from) * TICK_SPACING) / width);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    pen.font = `10.5px ${themed('sans')}`;
    pen.fillStyle = themed('muted');
    for (let tick = Math.floor(from / step); tick * step < to; ++tick) {
      const x = Math.round(((tick * step - from) / (to - from)) * width);
      pen.fillRect(x, 9, 1, height - 9);
      if (x >= 0) pen.fillText(formatMoment(tick * step, step), x + 4, 17);
    }
    // The bar on top says where in the run the window is.
    const whole = this.#run.to - this.#run.from;
    const size = Math.max(4, ((to - from) / whole) * width);
    pen.fillStyle = themed('line');
    pen.fillRect(0, 2, width, 3);
    pen.fillStyle = themed('accent');
    if (size < width)
      pen.fillRect(Math.min(((from - this.#run.from) / whole) * width, width - size), 2, size, 3);
  }
}
