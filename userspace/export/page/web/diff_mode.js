// What the graph and the table say of two recordings. The calls that explain the result are
// coloured, and so is any frame in proportion to the changes beyond noise that lie in or under it.
import { find, make } from './dom.js';
import { changeNames, formatChange, formatGrowth, formatWeight } from './format.js';
import { colour, colourOfChange } from './palette.js';

// A caller counts as changed if the changes under it come to this share of its time.
const LEAST_SHARE = 0.01;

/** @type {(before: number, after: number) => string} */
const changeText = (before, after) =>
  before === after
    ? 'no change'
    : `${formatChange(after - before)} (${formatGrowth(before, after)})`;

/** @type {(before: number, after: number) => string} */
const fromTo = (before, after) => `${formatWeight(before)} → ${formatWeight(after)}`;

/** @param {import('./data.js').Verdicts} verdicts */
export function showVerdicts({ result, causes, groups, spans }) {
  find('#result').hidden = false;
  find('#result').append(
    make('b', {}, result[0].toUpperCase() + result.slice(1)),
    ...causes.map(({ excess, text }) =>
      make('span', { class: excess > 0 ? 'slower' : 'faster', title: text }, text),
    ),
  );
  find('#groups').hidden = false;
  for (const { name, before, after, verdict } of [...groups, ...spans]) {
    find('#groups').append(
      make(
        'div',
        {},
        make('b', { title: name }, name),
        make('span', { class: 'muted' }, fromTo(before, after)),
        make(
          'span',
          { class: verdict },
          `${changeText(before, after)}, ${changeNames()[verdict].toLowerCase()}`,
        ),
      ),
    );
  }
}

/**
 * Shares each function's excess out among its nodes, as what each took beyond what noise explains.
 * @param {Map<number, number>} excesses by function
 * @param {import('./calls.js').Calls} calls
 * @param {import('./calls.js').Weights[]} weights
 */
function placeExcesses(excesses, calls, [before, after]) {
  const self = after.nodes.self.map((ns, node) => {
    const code = calls.data.code[node];
    const excess = excesses.get(code);
    if (excess === undefined) return 0;
    const explained = after.functions.self[code] - excess;
    return (
      ns -
      (before.nodes.self[node] &&
        explained * (before.nodes.self[node] / before.functions.self[code]))
    );
  });
  return calls.sumUp(self);
}

/**
 * A cause has its whole change, however many small callees share that.
 * @param {Set<number>} causes
 * @param {Pick<import('./calls.js').Weights, 'nodes'>} placed
 * @param {import('./calls.js').Calls} calls
 * @param {import('./calls.js').Weights[]} weights
 */
function placeCauses(causes, { nodes }, calls, [before, after]) {
  const [{ code }, { parent }] = [calls.data, calls];
  const under = new Uint8Array(code.length);
  const self = nodes.self.map((ns, node) => {
    under[node] = under[parent[node]] | Number(causes.has(code[node]));
    if (under[parent[node]] || !under[node]) return ns;
    return ns + after.nodes.total[node] - before.nodes.total[node] - nodes.total[node];
  });
  return calls.sumUp(self);
}

/**
 * @param {import('./data.js').Verdicts} verdicts
 * @param {import('./calls.js').Calls} calls
 * @param {import('./calls.js').Weights[]} weights before and after
 * @returns {import('./single_mode.js').Mode}
 */
export function diffMode(verdicts, calls, weights) {
  const excesses = { self: new Map(verdicts.self), total: new Map(verdicts.total) };
  const causes = new Set(verdicts.causes.map(({ code }) => code));
  const placed = placeCauses(causes, placeExcesses(excesses.self, calls, weights), calls, weights);
  /** @type {(excess: number, times: number[]) => number} */
  const shareOf = (excess, times) => {
    const share = excess / Math.max(...times);
    // A colour must not contradict the times beside it.
    const agrees = Math.sign(share) === Math.sign(times[1] - times[0]);
    return agrees && Math.abs(share) >= LEAST_SHARE ? share : 0;
  };
  /** @param {import('./frames.js').Frame} frame */
  const changeOf = (frame) => shareOf(frame.partOf(placed.nodes), [frame.total(0), frame.total(1)]);
  /** @type {(cost: 'self' | 'total', code: number) => number[]} */
  const times = (cost, code) => weights.map(({ functions }) => functions[cost][code]);

  /** @type {(title: string, cost: 'self' | 'total') => import('./table.js').Column} */
  const changeColumn = (title, cost) => ({
    title,
    width: 124,
    // The slower, then the faster, then those within noise; in each, the largest change first.
    key(code) {
      const [before, after] = times(cost, code);
      const excess = excesses[cost].get(code) ?? 0;
      return excess > 0
        ? 1 + excess
        : excess < 0
          ? excess / (excess - 1e9)
          : -1 / Math.abs(after - before);
    },
    cell(code) {
      const [before, after] = times(cost, code);
      const excess = excesses[cost].get(code) ?? 0;
      return {
        text: formatChange(after - before),
        aside: excess || before === after ? formatGrowth(before, after) : 'noise',
        tone: excess > 0 ? 'slower' : excess < 0 ? 'faster' : 'noise',
      };
    },
  });
  /** @type {(title: string, run: number) => import('./table.js').Column} */
  const selfColumn = (title, run) => ({
    title,
    width: 96,
    extra: true,
    key: (code) => times('self', code)[run],
    cell: (code) => ({ text: formatWeight(times('self', code)[run]) }),
  });

  return {
    legend: changeNames(),
    coloursKinds: false,
    columns: [
      changeColumn('Self change', 'self'),
      changeColumn('Total change', 'total'),
      selfColumn('Self before', 0),
      selfColumn('Self after', 1),
    ],
    fill(frame) {
      const change = changeOf(frame);
      if (!change) return colour('noise');
      // With a cause to find, that alone gets the full colour.
      if (causes.has(frame.code)) return colourOfChange(Math.sign(change));
      return colourOfChange(causes.size > 0 ? change / 4 : change);
    },
    note(frame) {
      if (!changeOf(frame)) return '';
      const growth = formatGrowth(frame.total(0), frame.total(1));
      return causes.has(frame.code) ? `cause ${growth}` : growth;
    },
    costs(frame) {
      const [before, after] = [frame.total(0), frame.total(1)];
      return [
        ['Change', changeText(before, after)],
        ['Beyond noise', changeOf(frame) ? formatChange(frame.partOf(placed.nodes)) : 'none'],
        ['Total', fromTo(before, after)],
        ['Self', fromTo(frame.self(0), frame.self(1))],
      ];
    },
  };
}
