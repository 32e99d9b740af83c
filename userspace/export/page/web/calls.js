// The call tree as arrays indexed by node, and what a choice of samples weighs in it. Node 0 is the
// root, and a parent precedes its children, so every sum is one loop and nothing recurses.

/**
 * @typedef {{self: Float64Array, total: Float64Array}} Costs in nanoseconds
 * @typedef {{nodes: Costs, functions: Costs, samples: number}} Weights
 * @typedef {{from: number, to: number}} Span microseconds; the end is left out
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
   * @param {Uint8Array} passes by context
   * @param {Span | null} span
   * @returns {Weights}
   */
  weigh(passes, span) {
    const { contexts } = this.data;
    const { context, node: leaf, us, ns } = this.data.samples;
    const { from, to } = span ?? { from: -Infinity, to: Infinity };
    const kept = Uint8Array.from(contexts, ({ lost }) => Number(!lost));
    // As in a report, a tick stands for its moment, and a range cuts what is longer.
    const longestTick = Float64Array.from(contexts, ({ run, state }) =>
      state === 'running' ? 2e3 * this.data.runs[run].period_us : 0,
    );
    const self = new Float64Array(this.data.nodes);
    let samples = 0;
    for (let at = 0; at < ns.length; ++at) {
      if (!passes[context[at]]) continue;
      let weight = ns[at];
      if (span && weight > longestTick[context[at]]) {
        weight = 1e3 * (Math.min(us[at], to) - Math.max(us[at] - weight / 1e3, from));
        if (weight <= 0) continue;
      } else if (us[at] < from || us[at] >= to) continue;
      self[leaf[at]] += weight;
      samples += kept[context[at]];
    }
    return { ...this.sumUp(self), samples };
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
   * The time of the samples that have any of the functions on their stack.
   * @param {Uint8Array} matches by function
   * @param {Weights} weights
   */
  timeUnder(matches, weights) {
    const { nodes, parent, code } = this.data;
    const under = new Uint8Array(nodes);
    let ns = 0;
    for (let node = 1; node < nodes; ++node) {
      under[node] = under[parent[node]] | matches[code[node]];
      if (under[node]) ns += weights.nodes.self[node];
    }
    return ns;
  }
}
