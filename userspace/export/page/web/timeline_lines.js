// Lays tracks out as lines, one below the other. A track that is closed shows its activity and its
// outermost spans. One that is open shows all its spans, its counters and a flame chart.
import { formatCount } from './format.js';
import { activityLine } from './line_activity.js';
import { chartLine } from './line_chart.js';
import { counterLine, spanLine } from './line_events.js';
import { BOX_ROW } from './timeline_box.js';

/**
 * @typedef {import('./data.js').Data} Data
 * @typedef {import('./tracks.js').Track} Track
 *
 * @typedef {object} Scene all that a picture of the timeline depends on
 * @property {Data} data
 * @property {import('./selection.js').Choice} choice
 * @property {import('./line_activity.js').Bars} bars
 * @property {Uint8Array | null} matches by function
 * @property {number} from the time at the left edge
 * @property {number} scale pixels a nanosecond
 * @property {number} width
 * @property {number} height
 *
 * @typedef {object} Hit what lies under the pointer
 * @property {import('./tooltip.js').Description} description
 * @property {string} [value] picks it
 *
 * @typedef {object} Line
 * @property {number} height
 * @property {string} [label]
 * @property {(pen: CanvasRenderingContext2D, scene: Scene, top: number) => void} paint
 * @property {(scene: Scene, time: number, y: number) => Hit | null} [hit]
 * @property {(data: Data, pick: import('./selection.js').Pick) => boolean} [holds]
 *
 * @typedef {{track: Track, isOpen: boolean, top: number, bottom: number, lines: (Line & {top: number})[]}} Band
 */

// With more tracks than this, the spans of a closed one are a thin strip.
const MOST_ROOMY_TRACKS = 8;
const THIN_ROW = 4;
const MOST_COUNTER_LINES = 100;
// First touches are read against it, so a closed track shows it too.
const RESIDENT_COUNTER = 'resident anonymous bytes';

/**
 * @param {import('./calls.js').Calls} calls
 * @param {Uint32Array} leaves by stack
 * @param {Track} track
 */
function openLines(calls, leaves, track) {
  const { spanRows, asyncRows, counters, contexts, owners, undrawn } = track;
  const lines = [
    ...spanRows.map((row, at) => spanLine(row, BOX_ROW, at ? '' : 'spans')),
    ...asyncRows.map((row, at) => spanLine(row, BOX_ROW, at ? '' : 'async')),
    ...counters.slice(0, MOST_COUNTER_LINES).map(counterLine),
  ];
  const left = undrawn + Math.max(0, counters.length - MOST_COUNTER_LINES);
  if (left > 0)
    lines.push({ height: BOX_ROW, label: `${formatCount(left)} not drawn`, paint() {} });
  if (contexts.length > 0 && owners.size > 0) lines.push(chartLine(calls, leaves, track));
  return lines;
}

/**
 * @param {import('./calls.js').Calls} calls
 * @param {Uint32Array} leaves by stack
 * @param {Track[]} tracks
 * @param {Set<number>} open ids
 * @returns {Band[]}
 */
export function layOutTracks(calls, leaves, tracks, open) {
  const isRoomy = tracks.length <= MOST_ROOMY_TRACKS;
  /** @type {(rows: Uint32Array[], label: string) => Line[]} */
  const outermost = (rows, label) =>
    rows
      .slice(0, 1)
      .map((row) => spanLine(row, isRoomy ? BOX_ROW : THIN_ROW, isRoomy ? label : ''));
  let bottom = 0;
  return tracks.map((track) => {
    const [top, isOpen] = [bottom, open.has(track.id)];
    const below = isOpen
      ? openLines(calls, leaves, track)
      : [
          ...outermost(track.spanRows, 'spans'),
          ...outermost(track.asyncRows, 'async'),
          ...track.counters
            .filter(({ name }) => isRoomy && name === RESIDENT_COUNTER)
            .map(counterLine),
        ];
    const lines = [activityLine(track), ...below].map((line) => {
      bottom += line.height;
      return { ...line, top: bottom - line.height };
    });
    if (isOpen || (isRoomy && below.length > 0)) bottom += 4;
    return { track, isOpen, top, bottom, lines };
  });
}
