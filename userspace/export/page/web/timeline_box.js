// Paints the boxes of the timeline: a span, a call in a flame chart, and the selection.
import { clamp, themed } from './dom.js';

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

/**
 * Veils what lies outside the selection.
 * @param {CanvasRenderingContext2D} pen
 * @param {import('./timeline_lines.js').Scene} scene
 * @param {[number, number] | null} box the top and height of a span that is picked
 */
export function paintSelection(pen, { choice, from, scale, width, height }, box) {
  const selected = choice.pick ?? choice.range;
  if (!selected) return;
  const [left, right] = [selected.from, selected.to].map((time) =>
    clamp(Math.round((time - from) * scale), -2, width + 2),
  );
  pen.fillStyle = themed('veil');
  pen.fillRect(0, 0, left, height);
  pen.fillRect(right, 0, width - right, height);
  pen.fillStyle = themed('accent');
  for (const x of [left - 1, right]) pen.fillRect(x, 0, 1, height);
  if (!box) return;
  pen.strokeStyle = themed('text');
  pen.lineWidth = 1.5;
  pen.strokeRect(left, box[0], Math.max(1, right - left - 1), box[1] - 1);
}
