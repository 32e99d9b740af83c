// The time that the spans of one name cover, strand by strand. span_cover.h has the rules.
import { firstWhere } from './arrays.js';

/** @typedef {import('./data.js').Owner} Owner */

/**
 * @param {import('./data.js').Data} data
 * @param {number} span
 */
export function strandOfSpan({ owners, spans }, span) {
  const owner = owners[spans.owner[span]];
  return spans.group[span] & 1 ? owner.strand : owner.thread_strand;
}

export class Cover {
  /** @type {{begins: number[], ends: number[]}[]} by strand; they are apart, and in order */
  #strands = [];

  /**
   * @param {import('./data.js').Data} data
   * @param {string} name
   */
  constructor(data, name) {
    const { group, begin, end } = data.spans;
    // Async work counts only if no span has its name, as those of a suspended span do.
    const ofSpans = 2 * data.span_names.indexOf(name);
    const wanted = group.includes(ofSpans) ? ofSpans : ofSpans + 1;
    for (let span = 0; span < group.length; ++span) {
      if (group[span] !== wanted) continue;
      const strand = strandOfSpan(data, span);
      this.#strands[strand] ??= { begins: [], ends: [] };
      const { begins, ends } = this.#strands[strand];
      const last = ends.length - 1;
      if (last >= 0 && ends[last] >= begin[span]) {
        ends[last] = Math.max(ends[last], end[span]);
      } else {
        begins.push(begin[span]);
        ends.push(end[span]);
      }
    }
  }

  /** Returns tests that are quick, since each must be asked in the order of time. */
  follow() {
    const strands = this.#strands;
    const cursors = new Uint32Array(strands.length);
    /** @type {(strand: number, begin: number, end: number) => boolean} */
    const strandHolds = (strand, begin, end) => {
      if (!strands[strand]) return false;
      const { begins, ends } = strands[strand];
      let at = cursors[strand];
      while (at + 1 < begins.length && begins[at + 1] <= begin) ++at;
      cursors[strand] = at;
      return begins[at] <= begin && end <= ends[at];
    };
    /** @type {(owner: Owner, begin: number, end: number) => boolean} */
    const holds = (owner, begin, end) =>
      strandHolds(owner.thread_strand, begin, end) || strandHolds(owner.strand, begin, end);
    return { holds, overlap: this.#overlap.bind(this) };
  }

  /**
   * How much of a long sample lies inside, and in how many pieces.
   * @param {Owner} owner
   * @param {number} from
   * @param {number} to
   */
  #overlap(owner, from, to) {
    const parts = [];
    for (const strand of new Set([owner.thread_strand, owner.strand])) {
      const { begins = [], ends = [] } = this.#strands[strand] ?? {};
      const first = firstWhere(0, ends.length, (at) => ends[at] > from);
      for (let at = first; at < ends.length && begins[at] < to; ++at) {
        if (begins[at] < ends[at]) parts.push([begins[at], Math.min(ends[at], to)]);
      }
    }
    let [ns, pieces, reached] = [0, 0, from];
    for (const [begin, end] of parts.sort((a, b) => a[0] - b[0])) {
      if (end <= reached) continue;
      ns += end - Math.max(begin, reached);
      reached = end;
      ++pieces;
    }
    return { ns, pieces };
  }
}
