// The arrows between tracks: flows, and from the waker of a wait that is picked.
import { firstAtLeast } from './arrays.js';
import { themed } from './dom.js';
import { formatDuration, formatMoment } from './format.js';
import { nameOfOwner } from './span_sheets.js';
import { wakersIn } from './wakers.js';

/**
 * @typedef {(owner: number) => number | undefined} HeightOf where on the canvas its track is
 * @typedef {{x0: number, y0: number, x1: number, y1: number, flow: number}} Arrow
 */

// Of the flows that end so many pixels apart on one track, one is drawn. Those of a pick all are.
const ARROW_SPACING = 14;
const MOST_ARROWS = 2000;
const ARROW_HEAD = 6;
const ARROW_REACH = 4;

export class Arrows {
  /** @type {Arrow[]} those of the last picture */
  #drawn = [];
  /** @type {[string | undefined, ReturnType<typeof wakersIn>]} */
  #wakers = [undefined, []];
  #longest;

  /** @param {import('./data.js').Data} data */
  constructor({ flows: { begin, end } }) {
    this.#longest = end.reduce((most, time, at) => Math.max(most, time - begin[at]), 0);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {import('./timeline_lines.js').Scene} scene
   * @param {HeightOf} heightOf
   */
  paint(pen, { data, choice, from, scale, width }, heightOf) {
    const { sender, receiver, begin, end } = data.flows;
    const { pick } = choice;
    /** @type {(owner: number, time: number) => boolean} */
    const isPicked = (owner, time) => {
      const { strand, thread_strand } = data.owners[owner];
      return (
        pick !== null &&
        (pick.strand === strand || pick.strand === thread_strand) &&
        time >= pick.from &&
        time <= pick.to
      );
    };
    /** @type {(x0: number, y0: number | undefined, x1: number, y1: number | undefined, flow: number, colour: string) => void} */
    const add = (x0, y0, x1, y1, flow, colour) => {
      if (y0 === undefined || y1 === undefined) return;
      this.#drawn.push({ x0, y0, x1, y1, flow });
      paintArrow(pen, x0, y0, x1, y1, themed(colour));
    };
    this.#drawn = [];
    /** @type {Map<string, number>} by pair of tracks */
    const lastX = new Map();
    const to = from + width / scale;
    for (
      let at = firstAtLeast(end, from, 0);
      end[at] <= to + this.#longest && this.#drawn.length < MOST_ARROWS;
      ++at
    ) {
      if (begin[at] > to) continue;
      const [y0, y1, x] = [heightOf(sender[at]), heightOf(receiver[at]), (end[at] - from) * scale];
      const isChosen = isPicked(sender[at], begin[at]) || isPicked(receiver[at], end[at]);
      const pair = `${y0} ${y1}`;
      if (x - (lastX.get(pair) ?? -Infinity) < (isChosen ? 1 : ARROW_SPACING)) continue;
      lastX.set(pair, x);
      add((begin[at] - from) * scale, y0, x, y1, at, isChosen ? 'accent' : 'muted');
    }
    if (this.#wakers[0] !== choice.state.pick)
      this.#wakers = [choice.state.pick, pick ? wakersIn(data, pick) : []];
    for (const { waker, owner, end: time } of this.#wakers[1]) {
      const x = (time - from) * scale;
      if (waker.owner !== undefined) add(x, heightOf(waker.owner), x, heightOf(owner), -1, 'worse');
    }
  }

  /**
   * Describes the flow whose head or tail is at that point of the canvas.
   * @param {import('./data.js').Data} data
   * @param {number} x
   * @param {number} y
   * @returns {import('./timeline_lines.js').Hit | null}
   */
  hit({ flows, flow_names, owners }, x, y) {
    const isNear = (/** @type {Arrow} */ { x0, y0, x1, y1, flow }) =>
      flow >= 0 && Math.min(Math.hypot(x - x0, y - y0), Math.hypot(x - x1, y - y1)) <= ARROW_REACH;
    const at = this.#drawn.find(isNear)?.flow;
    if (at === undefined) return null;
    /** @type {[string, string][]} */
    const facts = [
      ['From', nameOfOwner(owners[flows.sender[at]])],
      ['To', nameOfOwner(owners[flows.receiver[at]])],
      ['At', formatMoment(flows.begin[at], 1e3)],
      ['Took', formatDuration(flows.end[at] - flows.begin[at])],
    ];
    return { description: { title: flow_names[flows.name[at]], facts } };
  }
}

/** @type {(pen: CanvasRenderingContext2D, x0: number, y0: number, x1: number, y1: number, colour: string) => void} */
function paintArrow(pen, x0, y0, x1, y1, colour) {
  const angle = Math.atan2(y1 - y0, x1 - x0);
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 1.25 });
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  pen.stroke();
  pen.beginPath();
  pen.arc(x0, y0, 2, 0, 2 * Math.PI);
  pen.moveTo(x1, y1);
  for (const turn of [-0.45, 0.45])
    pen.lineTo(x1 - ARROW_HEAD * Math.cos(angle + turn), y1 - ARROW_HEAD * Math.sin(angle + turn));
  pen.fill();
}
