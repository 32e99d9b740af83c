// pprof, Perfetto's trace processor and speedscope, against `isoprof report`.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { withPage } from './browser.mjs';
import { exported, madeUp, program, record, reportOf } from './isoprof.mjs';
import { loadInPerfetto, samplesOf } from './perfetto.mjs';
import { pprof, timesByLabel, topOf } from './pprof.mjs';
import { loadInSpeedscope } from './speedscope.mjs';
import {
  assertSameTotals,
  nanoseconds,
  printable,
  totalsOfReport,
  totalsOfSamples,
} from './totals.mjs';

const folder = mkdtempSync(join(tmpdir(), 'isoprof-viewers-'));
after(() => rmSync(folder, { recursive: true }));

const recordings = {
  real: record(folder, ['sh', '-c', '"$0" 0.3 & "$0" 0.3; wait', program('split_program')])
    .recording,
  timeline: madeUp(folder, 'timeline'),
  hostile: madeUp(folder, 'hostile'),
  wall: madeUp(folder, 'wall'),
};
const PERIOD_NS = 1e6;

/** @param {Iterable<number>} numbers */
const sum = (numbers) => [...numbers].reduce((a, b) => a + b, 0);

/**
 * The rows of a grouping that stand for one of its kind, in nanoseconds.
 * @param {string} recording
 * @param {string} by
 */
function timesBy(recording, by) {
  const rows = reportOf(recording, '--by', by).rows.filter(({ name }) => !name.startsWith('['));
  return new Map(rows.map((row) => [row.name, nanoseconds(row.self_s)]));
}

describe('pprof', () => {
  for (const [kind, recording] of Object.entries(recordings)) {
    it(`has the report's times and counts: ${kind}`, () => {
      const path = exported(recording, '.pb.gz');
      const report = reportOf(recording);
      assertSameTotals(topOf(path), totalsOfReport(report, printable));
      const counts = [...topOf(path, '-sample_index=samples').values()].map(({ self }) => self);
      assert.equal(sum(counts), report.samples + report.lost);
    });
  }

  it('has isolates, threads and tags as labels', () => {
    const path = exported(recordings.hostile, '.pprof');
    for (const by of ['isolate', 'thread', 'vm-tag', 'user-tag']) {
      const expected = [...timesBy(recordings.hostile, by)];
      assert.ok(expected.length >= 7, by);
      assert.deepEqual(
        timesByLabel(path, by.replace('-', '_')),
        new Map(expected.map(([name, time]) => [printable(name), time])),
      );
    }
  });

  it('tells running from waiting', () => {
    const path = exported(recordings.wall, '.pprof');
    const states = Object.fromEntries(timesByLabel(path, 'state'));
    assert.deepEqual(states, { running: 20e6, blocked: 300e6, 'waiting for CPU': 10e6 });
    assert.match(pprof(path, '-top'), /^Type: wall$/m);
  });

  it('has lines, inlined calls, build ids, the period and the time', () => {
    const raw = pprof(exported(recordings.hostile, '.pprof'), '-raw');
    assert.match(raw, /0x1234 M=\d+ Inner a\.h:7\S* s=5\S*\s+Outer a\.c:42\S* s=40/);
    assert.match(raw, /\/bin\/test 00ff12 \[FN\]\[FL\]\[LN\]\[IN\]/);
    assert.match(
      raw,
      /^PeriodType: cpu nanoseconds\nPeriod: 1000000\nTime: 2023-11-1.*\nDuration: 69/m,
    );
  });

  it('takes the recorded program for the main one', () => {
    const path = exported(recordings.real, '.pprof');
    assert.match(pprof(path, '-top'), /^File: split_program\nBuild ID: [0-9a-f]{16,}$/m);
  });
});

for (const [kind, recording] of Object.entries(recordings)) {
  describe(`Perfetto: ${kind}`, () => {
    /** @type {import('./perfetto.mjs').Query} */
    let query;
    before(async () => {
      query = await loadInPerfetto(exported(recording, '.pftrace'));
    });
    /**
     * @param {string} name of slices
     * @param {string} cells
     */
    const slices = (name, cells) =>
      query(`select json_array(${cells}) from slice s join track t on t.id = track_id
        left join thread_track tt on tt.id = t.id left join thread using (utid)
        where s.name = '${name}' order by ts`);
    /** @param {string} name */
    const arg = (name) => `extract_arg(s.arg_set_id, 'debug.${name}')`;

    it('finds no error, and no loss but that of the report', () => {
      const { lost } = reportOf(recording);
      const stats = query(
        "select json_array(name, value) from stats where severity != 'info' and value != 0",
      );
      assert.deepEqual(stats, lost === 0 ? [] : [['perf_cpu_lost_records', lost]]);
      assert.equal(sum(slices('[lost]', arg('samples')).flat()), lost);
      assert.deepEqual(query('select json_array(name) from slice where dur < 0'), []);
    });

    it("has the report's totals", () => {
      const report = reportOf(recording);
      const expected = totalsOfReport(report);
      expected.delete('[lost]');
      const samples = samplesOf(query);
      if (kind === 'wall') {
        for (const sample of samples) sample.weight = PERIOD_NS;
      } else {
        assert.equal(samples.length, report.samples);
      }
      assertSameTotals(totalsOfSamples(samples), expected);
    });

    if (kind === 'wall') {
      it('spreads a wait over the time that it took', () => {
        const [[count, last]] = query(
          'select json_array(count(distinct ts), max(ts)) from perf_sample',
        );
        assert.deepEqual([count, last], [330, 330 * PERIOD_NS]);
        assert.equal(samplesOf(query).filter(({ stack }) => stack[0] === '[blocked]').length, 300);
      });
    }

    if (kind === 'hostile') {
      it('keeps the names of isolates, tags, spans and arguments', () => {
        const samples = samplesOf(query);
        const isolates = timesBy(recording, 'isolate');
        assert.equal(isolates.size, 7);
        for (const [name, time] of isolates) {
          const own = samples.filter(({ track }) => track === name);
          assert.equal(sum(own.map(({ weight }) => weight)), time, name);
          assert.deepEqual(own[0].stack, [
            name,
            'main',
            `[VM tag: ${name}]`,
            `[user tag: ${name}]`,
          ]);
          assert.deepEqual(
            slices(name.replaceAll("'", "''"), `thread.name, ${arg('text')}, ${arg('unfinished')}`),
            [[name, name, name.startsWith('"') ? 1 : null]],
          );
        }
      });

      it('has modules with their build ids', () => {
        const modules =
          "select json_array(name, build_id) from stack_profile_mapping where name != ''";
        assert.deepEqual(query(modules), [['/bin/test', '00ff12']]);
      });
    }

    if (kind === 'timeline') {
      /** @param {(isolate: string, turn: number) => unknown[]} row */
      const eachTurn = (row) =>
        Array.from({ length: 8 }, (_, turn) => row(turn % 2 ? 'right' : 'left', turn));

      it("nests spans on their isolate's track, and keeps a crossing one whole", () => {
        assert.deepEqual(
          slices('task', `thread.name, ts, dur, depth, category, ${arg('ratio')}`),
          eachTurn((isolate, turn) => [isolate, turn * 1e7, 1e7, 0, 'test', 'NaN']),
        );
        assert.deepEqual(
          slices('tiny', 'thread.name, dur, depth'),
          eachTurn((i) => [i, 40, 1]),
        );
        assert.deepEqual(
          slices('crossing', 't.name, dur'),
          eachTurn((i) => [`${i} (overlapping)`, 5000]),
        );
        assert.deepEqual(
          slices('"</script>\n\ufffd', 'thread.name, dur'),
          eachTurn((i) => [i, 0]),
        );
      });

      it('pairs equal async ids within each isolate', () => {
        const fetches = slices(
          'fetch',
          `t.name, dur, ${arg('unfinished')}, ${arg('begin_missing')}`,
        );
        const pairs = fetches.filter(([, , unfinished, missing]) => !unfinished && !missing);
        // Each ends as its isolate's next turn starts, after the other isolate's has begun.
        assert.deepEqual(
          pairs,
          eachTurn((i) => [`${i}: test`, 2e7 - 1000, null, null]).slice(0, 6),
        );
        assert.equal(fetches.filter(([, , unfinished]) => unfinished).length, 2);
        assert.equal(fetches.filter(([, , , missing]) => missing).length, 2);
        assert.deepEqual(
          slices('headers', 't.name, depth'),
          eachTurn((i) => [`${i}: test`, 1]),
        );
      });

      it('has a counter for each isolate, of its finite values', () => {
        const values = query(`select json_array(name, value)
          from counter join process_counter_track t on t.id = track_id order by ts`);
        assert.deepEqual(
          values,
          eachTurn((isolate) => [`${isolate}: heap`, 1.5]),
        );
      });
    }
  });
}

it('speedscope', (t) =>
  withPage(async (page) => {
    /** @param {string} name */
    const folded = (name) => printable(name).replaceAll(';', ':');

    for (const kind of /** @type {const} */ (['real', 'hostile', 'wall'])) {
      const recording = recordings[kind];
      const report = reportOf(recording);

      await t.test(`has the report's totals from folded stacks: ${kind}`, async () => {
        const samples = await loadInSpeedscope(page, exported(recording, '.folded'));
        for (const each of samples)
          each.stack = each.stack.map((name) => name.replace(/_\[k\]$/, ''));
        assertSameTotals(
          totalsOfSamples(samples),
          totalsOfReport(report, folded),
          500 * report.samples,
        );
      });

      await t.test(`has the report's totals from a Chrome trace: ${kind}`, async () => {
        const samples = await loadInSpeedscope(page, exported(recording, '.json'));
        assertSameTotals(totalsOfSamples(samples), totalsOfReport(report), 1000 * report.samples);
      });

      // speedscope shows the function that a location is in, and not those inlined there.
      await t.test(`has pprof's totals without inlined calls: ${kind}`, async () => {
        const path = exported(recording, '.pb.gz');
        const actual = totalsOfSamples(await loadInSpeedscope(page, path));
        assertSameTotals(actual, topOf(path, '-noinlines'));
        assert.deepEqual(actual.get('main')?.total, totalsOfReport(report).get('main')?.total);
      });
    }
  }));
