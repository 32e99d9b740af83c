// One box of the timeline: a span, or a call in a flame chart.
import { themed } from './dom.js';

export const BOX_ROW = 16;
export const BOX_FONT_SIZE = 10.5;
// Of a letter in a font of fixed width, with some to spare.
const LETTER_WIDTH = 0.61 * BOX_FONT_SIZE;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} left
 * @param {number} right
 * @param {number} top
 * @param {number} height
 * @param {string} fill
 * @param {string} name
 */
export function paintBox(pen, left, right, top, height, fill, name) {
  const x = Math.max(0, left);
  if (right <= x) return;
  pen.fillStyle = fill;
  pen.fillRect(x, top, right - x, height - 1);
  const room = Math.floor((right - x - 6) / LETTER_WIDTH);
  if (room < 3 || height < BOX_ROW || !name) return;
  pen.fillStyle = themed('text');
  const text = name.length > room ? `${name.slice(0, room - 1)}…` : name;
  pen.fillText(text, x + 4, top + height / 2, right - x - 5);
}
