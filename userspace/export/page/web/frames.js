// The boxes of a flame graph. A frame's children are worked out when they are first asked for, so
// the cost follows what is on the screen, and no inverted tree is ever built in full.

/**
 * @typedef {object} Shape what to make a graph of
 * @property {import('./calls.js').Calls} calls
 * @property {import('./calls.js').Weights[]} weights by run
 * @property {number[]} widthRuns the runs whose time gives a frame its width
 * @property {boolean} bottomUp
 * @property {{code: number, name: string, functions: Uint8Array} | null} merged the functions whose
 *   calls together are the root; `code` is 0 unless that is one function
 */

export class Frame {
  /** @type {Frame[] | null} */
  #children = null;

  /**
   * @param {Shape} shape
   * @param {Frame | null} parent
   * @param {number} code
   */
  constructor(shape, parent, code) {
    this.shape = shape;
    this.parent = parent;
    this.code = code;
    /** @type {number} */
    this.row = parent ? parent.row + 1 : 0;
    this.start = 0;
    this.width = 0;
    /** @type {number[]} the nodes of the call tree that this frame stands for */
    this.nodes = [];
    /** @type {number[]} for each, the node whose time it brings: itself, or bottom-up a callee */
    this.origins = shape.bottomUp ? [] : this.nodes;
  }

  /** @param {Shape} shape */
  static root(shape) {
    const { calls, bottomUp, merged } = shape;
    const root = new Frame(shape, null, merged?.code ?? 0);
    const times = root.#widthTimes();
    /** @param {number} node */
    const take = (node) => {
      const width = sumAt(times, node);
      if (width > 0) root.#take(node, node, width);
    };
    if (merged) calls.outermostOf(merged.functions).forEach(take);
    else if (bottomUp) for (let node = 1; node < calls.data.nodes; ++node) take(node);
    else take(0);
    return root;
  }

  /** Whether it stands for all samples, and not for calls. */
  get #isWhole() {
    return !this.parent && !this.shape.merged;
  }

  /** @param {import('./calls.js').Costs} costs by node */
  #times(costs) {
    return this.shape.bottomUp && !this.shape.merged ? costs.self : costs.total;
  }

  #widthTimes() {
    return this.shape.widthRuns.map((run) => this.#times(this.shape.weights[run].nodes));
  }

  /**
   * @param {number} node
   * @param {number} origin
   * @param {number} width
   */
  #take(node, origin, width) {
    this.nodes.push(node);
    if (this.shape.bottomUp) this.origins.push(origin);
    this.width += width;
  }

  /** @param {number} run */
  total(run) {
    return this.partOf(this.shape.weights[run].nodes);
  }

  /** @param {import('./calls.js').Costs} costs by node */
  partOf(costs) {
    const times = this.#times(costs);
    return this.origins.reduce((sum, node) => sum + times[node], 0);
  }

  /**
   * The part of the total in which this frame was the leaf.
   * @param {number} run
   */
  self(run) {
    if (this.#isWhole) return 0;
    const { self } = this.shape.weights[run].nodes;
    return this.nodes.reduce(
      (sum, node, at) => sum + (node === this.origins[at] ? self[node] : 0),
      0,
    );
  }

  /** No fewer than the rows below this frame. */
  rowsBelow() {
    const { calls, bottomUp } = this.shape;
    return this.nodes.reduce(
      (most, node) => Math.max(most, bottomUp ? calls.depth[node] : calls.height(node)),
      0,
    );
  }

  /** The widest first. */
  get children() {
    this.#children ??= this.#expand();
    return this.#children;
  }

  #expand() {
    const { shape, nodes, origins } = this;
    const { data, parent, end } = shape.calls;
    const times = this.#widthTimes();
    /** @type {Map<number, Frame>} */
    const byCode = new Map();
    /** @type {(node: number, origin: number) => void} */
    const add = (node, origin) => {
      const width = sumAt(times, origin);
      if (node === 0 || width === 0) return;
      let child = byCode.get(data.code[node]);
      if (!child) {
        child = new Frame(shape, this, data.code[node]);
        byCode.set(child.code, child);
      }
      child.#take(node, origin, width);
    };
    for (let at = 0; at < nodes.length; ++at) {
      if (shape.bottomUp) {
        add(this.#isWhole ? nodes[at] : parent[nodes[at]], origins[at]);
      } else {
        for (let node = nodes[at] + 1; node < end[nodes[at]]; node = end[node]) add(node, node);
      }
    }

    const children = [...byCode.values()].sort((a, b) => b.width - a.width || a.code - b.code);
    let start = this.start;
    for (const child of children) {
      child.start = start;
      start += child.width;
    }
    return children;
  }

  /** The functions from below the root down to this frame. */
  get path() {
    const codes = [];
    for (let frame = /** @type {Frame} */ (this); frame.parent; frame = frame.parent)
      codes.push(frame.code);
    return codes.reverse();
  }

  /**
   * The frame at the end of a path, or the nearest above that.
   * @param {number[]} path
   */
  follow(path) {
    /** @type {Frame} */
    let found = this;
    for (const code of path) {
      const child = found.children.find((frame) => frame.code === code);
      if (!child) break;
      found = child;
    }
    return found;
  }
}

/**
 * @param {Float64Array[]} arrays one or two
 * @param {number} at
 */
function sumAt(arrays, at) {
  return arrays.length === 1 ? arrays[0][at] : arrays[0][at] + arrays[1][at];
}
