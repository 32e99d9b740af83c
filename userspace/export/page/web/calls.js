// The call tree as arrays indexed by node, and what a choice of samples weighs in it. Node 0 is the
// root, and the order is depth first, so every sum is one loop and nothing recurses.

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

/** @type {(times: Float64Array, leaves: Uint32Array, code: Uint32Array, ...sums: Float64Array[]) => void} */
const addToLeaves = (times, leaves, code, byNode, byFunction) => {
  for (let stack = 0; stack < times.length; ++stack) {
    if (times[stack] === 0) continue;
    byNode[leaves[stack]] += times[stack];
    byFunction[code[leaves[stack]]] += times[stack];
  }
};

/** @type {(calls: Calls, ...times: Float64Array[]) => void} */
const addToCallers = ({ parent, outermost, data: { code } }, self, total, ownSelf, ownTotal) => {
  for (let node = self.length - 1; node > 0; --node) {
    const weight = total[node] + self[node];
    if (weight === 0) continue;
    total[node] = weight;
    total[parent[node]] += weight;
    ownSelf[code[node]] += self[node];
    ownTotal[code[node]] += weight * outermost[node];
  }
};

export class Calls {
  /** @param {import('./data.js').Data} data */
  constructor(data) {
    const { nodes, rise, code, functions } = data;
    const [parent, depth] = [new Uint32Array(nodes), new Uint32Array(nodes)];
    const end = new Uint32Array(nodes).fill(nodes);
    const outermost = new Uint8Array(nodes);
    const open = new Uint32Array(functions.length);
    for (let node = 1; node < nodes; ++node) {
      let caller = node - 1;
      for (let left = rise[node]; left > 0; --left) {
        end[caller] = node;
        --open[code[caller]];
        caller = parent[caller];
      }
      parent[node] = caller;
      depth[node] = depth[caller] + 1;
      outermost[node] = open[code[node]]++ === 0 ? 1 : 0;
    }
    this.data = data;
    this.parent = parent;
    this.depth = depth;
    /** The first node that is not under each: its next sibling, if it has one. */
    this.end = end;
    /** Marks the nodes that have no caller of their own function: a total counts only these. */
    this.outermost = outermost;
  }

  /**
   * The length of the longest path below a node.
   * @param {number} node
   */
  height(node) {
    const { depth, end } = this;
    let deepest = depth[node];
    for (let below = node + 1; below < end[node]; ++below)
      deepest = Math.max(deepest, depth[below]);
    return deepest - depth[node];
  }

  /**
   * @param {import('./selection.js').Tally} tally
   * @param {Uint32Array} leaves by stack
   * @param {Costs} nodes arrays to use again, as new ones of this size cost more than the sums
   * @returns {Weights}
   */
  weigh({ byStack, samples }, leaves, nodes = noCosts(this.data.nodes)) {
    const { code, functions } = this.data;
    const states = byStack.map(() => new Float64Array(functions.length));
    nodes.self.fill(0);
    for (const [at, times] of byStack.entries())
      addToLeaves(times, leaves, code, nodes.self, states[at]);
    return { ...this.sumUp(nodes.self, nodes.total.fill(0)), states, samples };
  }

  /**
   * @param {Float64Array} self by node
   * @param {Float64Array} total zeros, to put the sums in
   */
  sumUp(self, total = new Float64Array(self.length)) {
    const functions = noCosts(this.data.functions.length);
    addToCallers(this, self, total, functions.self, functions.total);
    return { nodes: { self, total }, functions };
  }

  /**
   * The calls of these functions that are under no other such call.
   * @param {Uint8Array} wanted by function
   */
  outermostOf(wanted) {
    const { nodes, code } = this.data;
    const found = [];
    for (let node = 1; node < nodes; node = wanted[code[node]] ? this.end[node] : node + 1) {
      if (wanted[code[node]]) found.push(node);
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
