// Time by function, in one form for `isoprof report` and for every viewer.
import assert from 'node:assert/strict';

/**
 * @typedef {{stack: string[], weight: number}} Weighted a stack from the leaf up
 * @typedef {Map<string, {self: number, total: number}>} Totals nanoseconds by function
 */

/** @param {number} seconds */
export const nanoseconds = (seconds) => Math.round(seconds * 1e9);

/**
 * A name as formats for terminals spell it.
 * @param {string} name
 */
export const printable = (name) => name.replaceAll('\n', '\\n').replaceAll('\x1b', '\\x1b');

/**
 * @param {import('./isoprof.mjs').Report} report
 * @param {(name: string) => string} spell how the format writes a name
 */
export function totalsOfReport(report, spell = (name) => name) {
  /** @param {string} name */
  const show = (name) => (name === '[no stack]' ? '[unknown]' : spell(name));
  /** @type {(index: number | null) => string[]} */
  const stackOf = (index) =>
    index === null ? [] : [show(report.tree[index].name), ...stackOf(report.tree[index].parent)];
  // Viewers merge functions of one name. Their rows overlap, so their sum comes from the tree.
  const merged = totalsOfSamples(
    report.tree.map(({ self_s }, i) => ({ stack: stackOf(i), weight: nanoseconds(self_s) })),
  );
  /** @type {Totals} */
  const totals = new Map();
  for (const row of report.rows) {
    const name = show(row.name);
    const own = { self: nanoseconds(row.self_s), total: nanoseconds(row.total_s) };
    totals.set(name, (totals.has(name) && merged.get(name)) || own);
  }
  return totals;
}

/**
 * Leaves out the frames that stand for tags, states and idle time.
 * @param {Weighted[]} samples
 */
export function totalsOfSamples(samples) {
  const marker = /^(\[(user|VM) tag: .*\]|\[blocked\]|\[waiting for CPU\]|\(idle\)|\(root\))$/s;
  /** @type {Totals} */
  const totals = new Map();
  for (const { stack, weight } of samples) {
    const names = stack.filter((name) => !marker.test(name));
    for (const name of new Set(names)) {
      const { self, total } = totals.get(name) ?? { self: 0, total: 0 };
      totals.set(name, { self: self + (name === names[0] ? weight : 0), total: total + weight });
    }
  }
  return totals;
}

/**
 * The report's name for a function that a viewer shows. A sample in the loader, for one, brings a
 * second `_start`, which has a suffix outside JSON.
 * @param {string} shown
 * @param {{has: (name: string) => boolean}} reported
 */
export const withoutSuffix = (shown, reported) =>
  reported.has(shown) ? shown : shown.replace(/ \([^()]*\)$/, '');

/**
 * @param {Totals} shown
 * @param {Totals} expected
 * @param {number} tolerance in nanoseconds, for formats that round
 */
export function assertSameTotals(shown, expected, tolerance = 0) {
  assert.ok(expected.size >= 3, 'the report is all but empty');
  // Namesakes may call each other, so their total lies between the largest one and their sum.
  /** @type {Map<string, {self: number, total: number, largest: number}>} */
  const actual = new Map();
  for (const [label, { self, total }] of shown) {
    const name = withoutSuffix(label, expected);
    const sum = actual.get(name) ?? { self: 0, total: 0, largest: 0 };
    const largest = Math.max(sum.largest, total);
    actual.set(name, { self: sum.self + self, total: sum.total + total, largest });
  }
  assert.deepEqual([...actual.keys()].sort(), [...expected.keys()].sort());
  for (const [name, { self, total, largest }] of actual) {
    const wanted = expected.get(name) ?? assert.fail();
    const error = Math.max(
      Math.abs(self - wanted.self),
      wanted.total - total,
      largest - wanted.total,
    );
    assert.ok(error <= tolerance, `${name}: ${[self, total]}, not ${[wanted.self, wanted.total]}`);
  }
}
