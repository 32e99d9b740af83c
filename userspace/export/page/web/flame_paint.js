// Paints the rows of a flame graph that are in view, with the root on top.
import { themed } from './dom.js';
import { colour } from './palette.js';

/**
 * @typedef {import('./frames.js').Frame} Frame
 * @typedef {object} Looks
 * @property {(frame: Frame) => string} name
 * @property {(frame: Frame) => string} note follows the name where there is room
 * @property {(frame: Frame) => string} fill
 */

export const FLAME_ROW = 18;
// Frames narrower than this many pixels are painted as one block, without their children.
const NARROWEST = 1.5;
// How far below the view to look for the graph's end, before taking an estimate.
const LOOK_AHEAD_ROWS = 100;

/**
 * Where a frame lies when `zoom` fills `width` pixels.
 * @param {Frame} frame
 * @param {Frame} zoom
 * @param {number} width
 */
export function extentOf(frame, zoom, width) {
  const scale = width / zoom.width;
  const left = Math.max(0, (frame.start - zoom.start) * scale);
  return { left, size: Math.min(width, (frame.start + frame.width - zoom.start) * scale) - left };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {{width: number, height: number, top: number}} view
 * @param {Frame} zoom
 * @param {Looks} looks
 * @param {(Frame | null)[]} outlined
 * @returns {number} the height of the whole graph
 */
export function paintFlame(pen, { width, height, top }, zoom, looks, outlined) {
  const firstRow = Math.floor(top / FLAME_ROW);
  const lastRow = Math.floor((top + height) / FLAME_ROW);
  const [ink, faint] = [themed('text'), colour('marker', -4)];
  pen.font = `11px ${themed('mono')}`;
  const letter = pen.measureText('m').width;

  /** @type {(left: number, size: number, row: number, fill: string) => void} */
  const box = (left, size, row, fill) => {
    const [x, y] = [Math.round(left), row * FLAME_ROW - top];
    const inner = Math.max(1, Math.round(left + size) - x - 1);
    pen.fillStyle = fill;
    if (inner < 8) return pen.fillRect(x, y, inner, FLAME_ROW - 1);
    pen.beginPath();
    pen.roundRect(x, y, inner, FLAME_ROW - 1, 2.5);
    pen.fill();
  };

  /** @param {Frame} frame */
  const paint = (frame) => {
    if (frame.row < firstRow || frame.row > lastRow) return;
    const { left, size } = extentOf(frame, zoom, width);
    const above = frame.row < zoom.row;
    pen.globalAlpha = above ? 0.45 : 1;
    box(left, size, frame.row, looks.fill(frame));
    const room = Math.floor((size - 9) / letter);
    if (room < 3) return;
    const name = looks.name(frame);
    const y = (frame.row + 0.5) * FLAME_ROW - top;
    pen.globalAlpha = above ? 0.7 : 1;
    pen.fillStyle = ink;
    // The last argument squeezes scripts whose letters are wider than the font's own.
    pen.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, left + 5, y, size - 8);
    const note = room > name.length + 8 ? looks.note(frame) : '';
    if (!note || room < name.length + note.length + 2) return;
    pen.globalAlpha = 0.7;
    pen.fillText(note, left + size - 6 - note.length * letter, y);
  };

  for (let frame = zoom.parent; frame; frame = frame.parent) paint(frame);
  const scale = width / zoom.width;
  const pending = [zoom];
  let deepest = 0;
  for (let frame = pending.pop(); frame; frame = pending.pop()) {
    paint(frame);
    if (frame.row > lastRow + LOOK_AHEAD_ROWS) {
      deepest = Math.max(deepest, frame.row + frame.rowsBelow());
      continue;
    }
    const { children } = frame;
    deepest = Math.max(deepest, frame.row + Math.min(1, children.length));
    for (const child of children) {
      if (child.width * scale >= NARROWEST) {
        pending.push(child);
        continue;
      }
      const last = children[children.length - 1];
      const rest = (last.start + last.width - child.start) * scale;
      pen.globalAlpha = 1;
      if (rest >= 0.5 && child.row >= firstRow && child.row <= lastRow) {
        box((child.start - zoom.start) * scale, rest, child.row, faint);
      }
      break;
    }
  }

  pen.globalAlpha = 1;
  pen.strokeStyle = ink;
  pen.lineWidth = 1.5;
  for (const frame of outlined) {
    if (!frame) continue;
    const { left, size } = extentOf(frame, zoom, width);
    if (size <= 0) continue;
    pen.beginPath();
    pen.roundRect(
      left + 0.75,
      frame.row * FLAME_ROW - top + 0.75,
      Math.max(1, size - 2.5),
      FLAME_ROW - 2.5,
      2,
    );
    pen.stroke();
  }
  return (deepest + 1) * FLAME_ROW;
}
