// Small helpers over the document. Text goes in as text nodes only, never as markup.

/** @param {string} selector of something that index.html has */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @type {Map<string, string>} */
const themeValues = new Map();

/** @param {string} name of a custom property in theme.css */
export function themed(name) {
  if (!themeValues.has(name)) {
    const style = getComputedStyle(document.documentElement);
    themeValues.set(name, style.getPropertyValue(`--${name}`).trim());
  }
  return themeValues.get(name) ?? '';
}

export function forgetTheme() {
  themeValues.clear();
}

/**
 * Clears the canvas in `holder`, and makes it sharp at a size given in CSS pixels.
 * @param {HTMLElement} holder
 * @param {number} width
 * @param {number} height
 */
export function freshCanvas(holder, width, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (holder.querySelector('canvas'));
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  // A new size means new memory and a new layout.
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.resetTransform();
  pen.clearRect(0, 0, across, down);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = 'middle';
  return pen;
}

/**
 * Returns a function that asks for `work` before the next frame, once however often it is called.
 * @param {() => void} work
 */
export function oncePerFrame(work) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      work();
    });
  };
}

/**
 * Binds keys by their names. Those with Ctrl, Alt or Meta stay the browser's.
 * @param {HTMLElement} element
 * @param {Record<string, (event: KeyboardEvent) => void>} actions
 * @param {(target: EventTarget | null) => boolean} applies
 */
export function bindKeys(element, actions, applies = (target) => target === element) {
  element.addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey || !applies(event.target)) return;
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/**
 * Follows the pointer from a press to its release, which is the last event that `follow` gets.
 * @param {HTMLElement} element
 * @param {PointerEvent} press
 * @param {(event: PointerEvent) => void} follow
 */
export function followDrag(element, press, follow) {
  const done = new AbortController();
  element.setPointerCapture(press.pointerId);
  element.addEventListener('pointermove', follow, { signal: done.signal });
  element.addEventListener('pointerup', follow, { signal: done.signal });
  element.addEventListener('lostpointercapture', () => done.abort(), { once: true });
}

/**
 * Scrolls as little as brings a row into view.
 * @param {HTMLElement} scroller
 * @param {number} top
 * @param {number} height
 */
export function reveal(scroller, top, height) {
  scroller.scrollTop = clamp(scroller.scrollTop, top + height - scroller.clientHeight, top);
}

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
