// The timeline's behaviour: which tracks it has, what is in view, the pointer and the keys.
import { numbersIn, numbersText } from './address.js';
import { firstWhere } from './arrays.js';
import { Arrows } from './arrows.js';
import {
  bindKeys,
  clamp,
  find,
  followDrag,
  freshCanvas,
  oncePerFrame,
  reveal,
  themed,
} from './dom.js';
import { Bars } from './line_activity.js';
import { Ruler } from './ruler.js';
import { pickIn } from './selection.js';
import { BOX_FONT_SIZE, paintSelection } from './timeline_box.js';
import { layOutTracks } from './timeline_lines.js';
import { hideTooltip, showTooltip } from './tooltip.js';
import { showLabels } from './track_labels.js';
import { GROUPINGS, makeTracks, usualGrouping } from './tracks.js';

/**
 * @typedef {import('./timeline_lines.js').Band} Band
 * @typedef {object} Showing
 * @property {import('./selection.js').Choice} choice
 * @property {Float64Array} times by context, in the chosen time
 * @property {Uint32Array} leaves by stack
 * @property {Uint8Array | null} matches
 */

const RANGE_KEY_STEPS = 50;
const ZOOM_STEP = 1.5;
const PAN_STEP = 0.15;
// A press that moves fewer pixels is a click.
const LEAST_DRAG = 3;
// A track that has this share of the CPU time is open at first.
const LEADING_SHARE = 2 / 3;

export class Timeline {
  #scroller = find('#tracks');
  #canvas = find('#track');
  /** @type {import('./tracks.js').Track[]} */
  #tracks = [];
  /** @type {Band[]} */
  #bands = [];
  /** What the tracks, the bands and the labels were last made for. */
  #made = { grouping: '', open: '', labels: '' };
  /** @type {number | null} where the pointer is, while it is over the tracks */
  #pointerX = null;
  #showing;
  #bars;
  #arrows;
  /** @type {(Band | undefined)[]} by owner */
  #bandOfOwner = [];
  #calls;
  #address;
  #ruler;
  repaint = oncePerFrame(() => this.#paint());

  /**
   * @param {import('./calls.js').Calls} calls
   * @param {import('./address.js').Address} address
   * @param {Showing} whole with no filter
   */
  constructor(calls, address, whole) {
    this.#calls = calls;
    this.#address = address;
    this.#showing = whole;
    this.#bars = new Bars(calls.data, whole.leaves);
    this.#arrows = new Arrows(calls.data);
    this.#ruler = new Ruler(calls.data.runs[0], address);
    const canvas = this.#canvas;
    new ResizeObserver(this.repaint).observe(this.#scroller);
    this.#scroller.addEventListener('scroll', this.repaint);
    find('#grouping').addEventListener('change', ({ target }) =>
      address.set({ tracks: /** @type {HTMLSelectElement} */ (target).value, open: undefined }),
    );
    canvas.addEventListener('wheel', (event) => {
      hideTooltip();
      this.#ruler.wheel(event, false);
    });
    canvas.addEventListener('pointerdown', (event) => this.#press(event));
    canvas.addEventListener('pointermove', (event) => this.#hover(event));
    canvas.addEventListener('pointerleave', () => this.#hover(null));
    canvas.addEventListener('dblclick', () => this.fit());
    bindKeys(canvas, {
      ArrowLeft: ({ shiftKey }) => this.#nudge(-1, shiftKey),
      ArrowRight: ({ shiftKey }) => this.#nudge(1, shiftKey),
      Enter: () => this.fit(),
      Escape: () => address.set(address.state.pick ? { pick: undefined } : { range: undefined }),
    });
  }

  /** @param {Showing} showing */
  show(showing) {
    const { state } = this.#address;
    const old = this.#showing;
    this.#showing = showing;
    if (old.leaves !== showing.leaves) this.#bars = new Bars(this.#calls.data, showing.leaves);
    const grouping =
      GROUPINGS.find((name) => name === state.tracks) ?? usualGrouping(this.#calls.data);
    const isRegrouped = grouping !== this.#made.grouping;
    if (isRegrouped) this.#tracks = makeTracks(this.#calls.data, grouping);
    const open = this.#openTracks();
    if (isRegrouped || String([...open]) !== this.#made.open || old.leaves !== showing.leaves) {
      this.#bands = layOutTracks(this.#calls, showing.leaves, this.#tracks, open);
      const bands = new Map(
        this.#bands.flatMap((band) => [...band.track.owners].map((owner) => [owner, band])),
      );
      this.#bandOfOwner = this.#calls.data.owners.map((owner) => bands.get(owner));
      find('#lanes').style.height = `${this.#bands.at(-1)?.bottom ?? 0}px`;
    } else if (old.choice === showing.choice) {
      return this.repaint();
    }
    this.#made = { grouping, open: String([...open]), labels: '' };
    /** @type {HTMLSelectElement} */ (find('#grouping')).value = grouping;
    if (
      old.choice.state.pick !== state.pick ||
      old.choice.chosen.length < showing.choice.chosen.length
    )
      this.#revealChosen();
    this.repaint();
  }

  /** @param {number} steps in, or out if negative: at the pointer, or else at the selection */
  zoom(steps) {
    const { pick, range } = this.#showing.choice;
    const { from, to } = pick ?? range ?? this.#ruler.window;
    const fixed = this.#pointerX === null ? (from + to) / 2 : this.#ruler.timeAt(this.#pointerX);
    hideTooltip();
    this.#ruler.zoom(ZOOM_STEP ** -steps, fixed);
  }

  /** @param {number} steps */
  pan(steps) {
    hideTooltip();
    this.#ruler.pan(steps * PAN_STEP);
  }

  /** Zooms to the selection. If there is none, or it fills the view already, shows the whole run. */
  fit() {
    const { pick, range } = this.#showing.choice;
    const selected = pick ?? range;
    const window = selected ? this.#ruler.around(selected, 0.05) : undefined;
    this.#address.set({ window: window === this.#address.state.window ? undefined : window });
  }

  /**
   * Makes a change, and with it opens the track of its pick and zooms to that.
   * @param {import('./address.js').State} change
   */
  goTo(change) {
    const pick = pickIn(this.#calls.data, change.pick);
    const band = pick && this.#bandOf(pick);
    if (!pick || !band) return this.#address.set(change);
    const open = numbersText(band.track.id);
    this.#address.set({ ...change, open, window: this.#ruler.around(pick, 0.5) });
  }

  #openTracks() {
    const { open } = this.#address.state;
    if (open !== undefined) return new Set(numbersIn(open));
    const whole = this.#tracks.reduce((sum, { running }) => sum + running, 0);
    const leading = this.#tracks
      .slice(0, 1)
      .filter(({ running }) => running >= LEADING_SHARE * whole);
    return new Set(leading.map(({ id }) => id));
  }

  /** @param {import('./selection.js').Pick} pick */
  #bandOf({ span, stall, strand }) {
    const { owners, spans, stalls } = this.#calls.data;
    const at =
      span !== undefined ? spans.owner[span] : stall !== undefined ? stalls[stall].owner : -1;
    return this.#bands.find(({ track }) =>
      at >= 0
        ? track.owners.has(owners[at])
        : [...track.owners].some((each) => each.strand === strand),
    );
  }

  #revealChosen() {
    const { pick, passes } = this.#showing.choice;
    const band = pick
      ? this.#bandOf(pick)
      : this.#bands.find(
          ({ track }) => track.owners.size > 0 && track.contexts.some((at) => passes[at]),
        );
    const { scrollTop, clientHeight } = this.#scroller;
    // What was picked with the pointer is in view, and must not move from under it.
    if (!band || this.#pointerX !== null) return;
    if (band.top < scrollTop || band.bottom > scrollTop + clientHeight)
      reveal(this.#scroller, band.top, Math.min(band.bottom - band.top, clientHeight));
  }

  /** @returns {import('./timeline_lines.js').Scene} */
  #scene() {
    const { from, to } = this.#ruler.window;
    const [width, height] = [this.#canvas.clientWidth, this.#scroller.clientHeight];
    const { choice, matches } = this.#showing;
    const scale = width / (to - from);
    return { data: choice.data, choice, matches, bars: this.#bars, from, scale, width, height };
  }

  /** @param {MouseEvent} event */
  #hitAt({ clientX, clientY }) {
    const corner = this.#canvas.getBoundingClientRect();
    const arrow = this.#arrows.hit(this.#calls.data, clientX - corner.left, clientY - corner.top);
    if (arrow) return arrow;
    const y = clientY - find('#lanes').getBoundingClientRect().top;
    const band = this.#bands[firstWhere(0, this.#bands.length, (at) => this.#bands[at].bottom > y)];
    const line = band?.lines.find(({ top, height }) => y >= top && y < top + height);
    return line?.hit?.(this.#scene(), this.#ruler.timeAt(clientX), y - line.top) ?? null;
  }

  /** @param {PointerEvent | null} event */
  #hover(event) {
    this.#pointerX = event?.clientX ?? null;
    const hit = event?.buttons === 0 ? this.#hitAt(event) : null;
    if (event && hit) showTooltip(hit.description, event.clientX, event.clientY);
    else hideTooltip();
    this.#canvas.style.cursor = hit?.value ? 'pointer' : '';
  }

  /** @param {PointerEvent} press */
  #press(press) {
    if (press.shiftKey || press.button === 1) return this.#ruler.drag(press, this.#canvas);
    if (press.button !== 0) return;
    const start = this.#ruler.timeAt(press.clientX);
    let isDrag = false;
    followDrag(this.#canvas, press, (event) => {
      isDrag ||= Math.abs(event.clientX - press.clientX) >= LEAST_DRAG;
      if (isDrag) {
        const ends = [start, this.#ruler.timeAt(event.clientX)].sort((a, b) => a - b);
        this.#address.set(
          { range: numbersText(...ends), pick: undefined },
          `drag ${press.timeStamp}`,
        );
      } else if (event.type === 'pointerup') {
        const { range } = this.#showing.choice;
        const pick = this.#hitAt(event)?.value;
        const keepsRange = pick || (range && start >= range.from && start < range.to);
        this.#address.set(keepsRange ? { pick } : { pick, range: undefined });
      }
    });
  }

  /**
   * @param {number} direction
   * @param {boolean} resize
   */
  #nudge(direction, resize) {
    const { from: first, to: last } = this.#ruler.window;
    const step = Math.round((last - first) / RANGE_KEY_STEPS);
    /** @param {number[]} ends */
    const select = (...ends) =>
      this.#address.set({ range: numbersText(...ends), pick: undefined }, 'range');
    const { range } = this.#showing.choice;
    if (!range || range.to <= first || range.from >= last) return select(first, first + 5 * step);
    const { from, to } = range;
    if (resize) return select(from, clamp(to + direction * step, from + step, last));
    const shift = direction < 0 ? clamp(first - from, -step, 0) : clamp(last - to, 0, step);
    select(from + shift, to + shift);
  }

  #paint() {
    const scene = this.#scene();
    const { width, height, choice } = scene;
    if (width === 0) return;
    const { scrollTop } = this.#scroller;
    const all = this.#bands;
    const first = firstWhere(0, all.length, (at) => all[at].bottom > scrollTop);
    const last = firstWhere(first, all.length, (at) => all[at].top >= scrollTop + height);
    this.#ruler.paint(width);
    const pen = freshCanvas(this.#canvas, width, height);
    pen.font = `${BOX_FONT_SIZE}px ${themed('mono')}`;
    this.#bars.prepare(
      scene,
      all.slice(first, last).map(({ track }) => track),
    );
    const lines = all.slice(first, last).flatMap((band) => band.lines);
    for (const line of lines) {
      const top = line.top - scrollTop;
      if (top < height && top + line.height > 0) line.paint(pen, scene, top);
    }
    const { pick } = choice;
    const picked = pick && lines.find((line) => line.holds?.(choice.data, pick));
    paintSelection(pen, scene, picked ? [picked.top - scrollTop, picked.height] : null);
    this.#arrows.paint(pen, scene, (owner) => {
      const line = this.#bandOfOwner[owner]?.lines[0];
      return line && line.top + line.height / 2 - scrollTop;
    });

    // A track beyond each edge has its label too, so that Tab goes on to it.
    const labelled = [Math.max(0, first - 1), last + 1];
    if (this.#made.labels === String(labelled)) return;
    this.#made.labels = String(labelled);
    showLabels(all.slice(...labelled), choice, this.#showing.times, {
      choose: (change) => this.#address.set(change),
      toggle: ({ track, isOpen }) => {
        const open = this.#openTracks();
        open[isOpen ? 'delete' : 'add'](track.id);
        this.#address.set({ open: numbersText(...open) });
      },
    });
  }
}
