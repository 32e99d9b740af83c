// The bars between the parts of the page, which a drag or the arrows move.
import { bindKeys, clamp, find, followDrag } from './dom.js';

const PANE_KEY_STEP = 40;
const LEAST_PANE = 60;

/**
 * @param {HTMLElement} bar
 * @param {HTMLElement} pane
 * @param {number} direction 1 if the pane comes before the bar, and -1 if after
 */
function bindBar(bar, pane, direction) {
  const isUpright = () => bar.offsetHeight > bar.offsetWidth;
  const sizeNow = () => (isUpright() ? pane.offsetWidth : pane.offsetHeight);
  /** @param {number} size */
  const resize = (size) => {
    const most = (isUpright() ? innerWidth : document.body.clientHeight) - 4 * LEAST_PANE;
    pane.style.setProperty(
      isUpright() ? '--width' : '--height',
      `${clamp(size, LEAST_PANE, most)}px`,
    );
  };
  bar.addEventListener('pointerdown', (press) => {
    const [size, axis] = [sizeNow(), isUpright() ? 'clientX' : 'clientY'];
    const key = /** @type {'clientX' | 'clientY'} */ (axis);
    followDrag(bar, press, (event) => resize(size + direction * (event[key] - press[key])));
  });
  /** @param {number} way */
  const step = (way) => () => resize(sizeNow() + way * direction * PANE_KEY_STEP);
  bindKeys(bar, {
    ArrowUp: step(-1),
    ArrowLeft: step(-1),
    ArrowDown: step(1),
    ArrowRight: step(1),
  });
}

export function bindPanes() {
  bindBar(find('#below-tracks'), find('#tracks'), 1);
  bindBar(find('#beside-table'), find('#table'), -1);
}
