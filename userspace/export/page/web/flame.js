// The flame graph's behaviour: zoom, the pointer and the keys.
import { bindKeys, find, freshCanvas, oncePerFrame, reveal } from './dom.js';
import { extentOf, FLAME_ROW, paintFlame } from './flame_paint.js';
import { Frame } from './frames.js';
import { hideTooltip, showTooltip } from './tooltip.js';

/**
 * @typedef {import('./flame_paint.js').Looks & {
 *   describe: (frame: Frame) => import('./tooltip.js').Description,
 *   summarize: (frame: Frame) => string,
 * }} Captions
 */

export class Flame {
  #element = find('#flame');
  /** @type {Frame | null} */
  #hovered = null;
  /** @type {Frame | null} the one that the keys act on */
  #chosen = null;
  /** @type {Frame | null} the one that the next picture scrolls to */
  #mustShow = null;
  // These two are set by show(), which must come before anything else.
  root = /** @type {Frame} */ (/** @type {unknown} */ (null));
  #zoom = this.root;
  #captions;
  #actions;
  repaint = oncePerFrame(() => this.#paint());

  /**
   * @param {Captions} captions
   * @param {{zoom: (path: number[]) => void, merge: (code: number) => void}} actions ask for a
   *   zoom, and for a graph of one function, or with 0 of all
   */
  constructor(captions, actions) {
    this.#actions = actions;
    this.#captions = captions;
    const element = this.#element;
    new ResizeObserver(this.repaint).observe(element);
    element.addEventListener('scroll', this.repaint);
    element.addEventListener('wheel', () => this.#hover(null), { passive: true });
    element.addEventListener('pointermove', (event) => this.#hover(event));
    element.addEventListener('pointerleave', () => this.#hover(null));
    element.addEventListener('blur', hideTooltip);
    element.addEventListener('click', (event) => {
      const frame = this.#frameAt(event);
      if (!frame) return;
      this.#chosen = frame;
      actions.zoom(frame.path);
      this.#hover(event);
      this.repaint();
    });

    const screen = () => Math.floor(element.clientHeight / FLAME_ROW);
    bindKeys(element, {
      ArrowUp: () => this.#climb(-1),
      ArrowDown: () => this.#climb(1),
      PageUp: () => this.#climb(-screen()),
      PageDown: () => this.#climb(screen()),
      Home: () => this.#climb(-Infinity),
      End: () => this.#climb(Infinity),
      ArrowLeft: () => this.#sidestep(-1),
      ArrowRight: () => this.#sidestep(1),
      Enter: () => {
        actions.zoom(this.#current.path);
        this.#choose(this.#zoom);
      },
      Escape: () => {
        if (this.#zoom === this.root) return actions.merge(0);
        let wider = this.#zoom;
        // Callers of the same width would show the same picture.
        while (wider.parent && wider.width === this.#zoom.width) wider = wider.parent;
        actions.zoom(wider.path);
        this.#choose(this.#current);
      },
      m: () => actions.merge(this.#current.code),
    });
  }

  get #current() {
    return this.#chosen ?? this.#zoom;
  }

  /**
   * @param {import('./frames.js').Shape} shape
   * @param {number[]} zoom a path; the part of it that has no time now is not followed
   * @param {boolean} keepPlace
   */
  show(shape, zoom, keepPlace) {
    this.root = Frame.root(shape);
    const twin = keepPlace && this.#chosen ? this.root.follow(this.#chosen.path) : null;
    this.#chosen = twin?.row === this.#chosen?.row ? twin : null;
    if (!keepPlace) this.#element.scrollTop = 0;
    this.#hovered = null;
    this.#element.style.cursor = '';
    if (!keepPlace) hideTooltip();
    this.zoomTo(zoom);
  }

  /** @param {number[]} path */
  zoomTo(path) {
    this.#zoom = this.root.follow(path);
    this.#mustShow = this.#zoom;
    this.repaint();
  }

  /**
   * Scrolls to the widest such frame within the zoom, if any is wide enough to see.
   * @param {(frame: Frame) => boolean} wanted
   */
  revealWidest(wanted) {
    let least = this.#zoom.width / Math.max(1, this.#element.clientWidth);
    const pending = [this.#zoom];
    for (let frame = pending.pop(); frame; frame = pending.pop()) {
      if (frame.width <= least) continue;
      if (wanted(frame)) [this.#mustShow, least] = [frame, frame.width];
      else pending.push(...frame.children.filter(({ width }) => width > least).reverse());
    }
  }

  #paint() {
    const element = this.#element;
    const body = find('#flame > div');
    const wanted = (this.#mustShow?.row ?? -1) * FLAME_ROW - element.scrollTop;
    if (this.#mustShow && (wanted < 0 || wanted + FLAME_ROW > element.clientHeight)) {
      body.style.height = `${this.#mustShow.row * FLAME_ROW + element.clientHeight}px`;
      element.scrollTop = this.#mustShow.row * FLAME_ROW - element.clientHeight / 3;
    }
    this.#mustShow = null;
    const view = {
      width: element.clientWidth,
      height: element.clientHeight,
      top: element.scrollTop,
    };
    const pen = freshCanvas(element, view.width, view.height);
    const outlined = [this.#hovered, this.#chosen];
    const drawn =
      this.#zoom.width > 0 ? paintFlame(pen, view, this.#zoom, this.#captions, outlined) : 0;
    const height = Math.max(drawn, (this.#current.row + 1) * FLAME_ROW);
    body.style.height = `${height}px`;
    const summary = this.#chosen
      ? this.#captions.summarize(this.#chosen)
      : 'Click a frame to zoom, or a row of the table to merge its calls.';
    // A screen reader speaks each change.
    if (find('#frame').textContent !== summary) find('#frame').textContent = summary;
  }

  /** @param {MouseEvent} event */
  #frameAt({ clientX, clientY }) {
    const { clientWidth, scrollTop } = this.#element;
    const { left, top } = this.#element.getBoundingClientRect();
    const row = Math.floor((clientY - top + scrollTop) / FLAME_ROW);
    const at = this.#zoom.start + ((clientX - left) / clientWidth) * this.#zoom.width;
    /** @type {Frame | null} */
    let frame = clientX - left < clientWidth ? this.#zoom : null;
    while (frame && frame.row > row) frame = frame.parent;
    while (frame && frame.row < row) {
      frame = frame.children.find((child) => at < child.start + child.width) ?? null;
    }
    return frame;
  }

  /** @param {MouseEvent | null} event */
  #hover(event) {
    const frame = event && this.#frameAt(event);
    if (event && frame) showTooltip(this.#captions.describe(frame), event.clientX, event.clientY);
    else hideTooltip();
    this.#element.style.cursor = frame ? 'pointer' : '';
    if (frame !== this.#hovered) this.repaint();
    this.#hovered = frame;
  }

  /** @param {number} rows down along the widest frames in view, or up if negative */
  #climb(rows) {
    let frame = this.#current;
    for (let left = Math.abs(rows); left > 0; --left) {
      const next = rows < 0 ? frame.parent : frame.children.find((child) => this.#inView(child));
      if (!next) break;
      frame = next;
    }
    this.#choose(frame);
  }

  /** @param {Frame} frame */
  #inView({ start, width }) {
    return start < this.#zoom.start + this.#zoom.width && start + width > this.#zoom.start;
  }

  /** @param {number} step to the next sibling, or else to that of the nearest frame above with one */
  #sidestep(step) {
    for (let frame = this.#current; frame.parent; frame = frame.parent) {
      const siblings = frame.parent.children;
      const next = siblings[siblings.indexOf(frame) + step];
      if (!next) continue;
      if (!this.#inView(next)) this.#actions.zoom(next.path);
      return this.#choose(next);
    }
    this.#choose(this.#current);
  }

  /** @param {Frame} frame */
  #choose(frame) {
    const element = this.#element;
    this.#chosen = frame;
    this.#hovered = null;
    this.#paint();
    reveal(element, frame.row * FLAME_ROW, FLAME_ROW);
    const { left, top } = element.getBoundingClientRect();
    const x = left + extentOf(frame, this.#zoom, element.clientWidth).left;
    const y = top + (frame.row + 0.5) * FLAME_ROW - element.scrollTop;
    showTooltip(this.#captions.describe(frame), x, y);
  }
}
