// The call tree as arrays indexed by node, and what a choice of samples weighs in it. Node 0 is the
// root, and a parent precedes its children, so every sum is one loop and nothing recurses.

/**
 * @typedef {{self: Float64Array, total: Float64Array}} Costs in nanoseconds
 * @typedef {object} Weights
 * @property {Costs} nodes
 * @property {Costs} functions
 * @property {Float64Array[]} states for each state, the functions' own times in it
 * @property {number} samples
 */

/** @param {number} count */
function noCosts(count) {
  return { self: new Float64Array(count), total: new Float64Array(count) };
}

export class Calls {
  /** @param {import('./data.js').Data} data */
  constructor(data) {
    const { nodes, parent } = data;
    this.data = data;
    this.firstChild = new Uint32Array(nodes);
    this.nextSibling = new Uint32Array(nodes);
    this.depth = new Uint32Array(nodes);
    /** The length of the longest path below each node. */
    this.height = new Uint32Array(nodes);
    for (let node = 1; node < nodes; ++node) this.depth[node] = this.depth[parent[node]] + 1;
    for (let node = nodes - 1; node > 0; --node) {
      const caller = parent[node];
      this.nextSibling[node] = this.firstChild[caller];
      this.firstChild[caller] = node;
      this.height[caller] = Math.max(this.height[caller], this.height[node] + 1);
    }
    this.outermost = this.#findOutermost();
  }

  /** Marks the nodes that have no caller of their own function: a total counts only these. */
  #findOutermost() {
    const { nodes, parent, code, functions } = this.data;
    const outermost = new Uint8Array(nodes);
    const open = new Uint32Array(functions.length);
    let node = 0;
    do {
      outermost[node] = Number(open[code[node]]++ === 0);
      let next = this.firstChild[node];
      for (; next === 0 && node !== 0; node = parent[node]) {
        --open[code[node]];
        next = this.nextSibling[node];
      }
      node = next;
    } while (node !== 0);
    return outermost;
  }

  /**
   * @param {import('./selection.js').Tally} tally
   * @param {Uint32Array} leaves by stack
   * @returns {Weights}
   */
  weigh({ byStack, samples }, leaves) {
    const self = new Float64Array(this.data.nodes);
    const { code, functions } = this.data;
    const states = byStack.map((times) => {
      const own = new Float64Array(functions.length);
      for (let stack = 0; stack < times.length; ++stack) {
        self[leaves[stack]] += times[stack];
        own[code[leaves[stack]]] += times[stack];
      }
      return own;
    });
    return { ...this.sumUp(self), states, samples };
  }

  /** @param {Float64Array} self by node */
  sumUp(self) {
    const { parent, code } = this.data;
    const total = new Float64Array(self.length);
    const functions = noCosts(this.data.functions.length);
    for (let node = self.length - 1; node > 0; --node) {
      total[node] += self[node];
      const weight = total[node];
      if (weight === 0) continue;
      total[parent[node]] += weight;
      functions.self[code[node]] += self[node];
      if (this.outermost[node]) functions.total[code[node]] += weight;
    }
    return { nodes: { self, total }, functions };
  }

  /**
   * The calls of these functions that are under no other such call.
   * @param {Uint8Array} wanted by function
   */
  outermostOf(wanted) {
    const { nodes, parent, code } = this.data;
    const under = new Uint8Array(nodes);
    const found = [];
    for (let node = 1; node < nodes; ++node) {
      under[node] = under[parent[node]] | wanted[code[node]];
      if (under[node] > under[parent[node]]) found.push(node);
    }
    return found;
  }

  /**
   * The time of the samples that have any of the functions on their stack.
   * @param {Uint8Array} matches by function
   * @param {Weights} weights
   */
  timeUnder(matches, { nodes }) {
    return this.outermostOf(matches).reduce((ns, node) => ns + nodes.total[node], 0);
  }
}
