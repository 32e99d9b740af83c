// Traces of real recordings, as the viewers read them, against `isoprof report`.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { withPage } from './browser.mjs';
import { loadInCatapult } from './catapult.mjs';
import { loadInDevTools } from './devtools.mjs';
import { program, record } from './isoprof.mjs';
import { clickTitle, openInPanel } from './panel.mjs';
import { busySamples, totalOf } from './view.mjs';

const folder = mkdtempSync(join(tmpdir(), 'isoprof-viewers-'));
after(() => rmSync(folder, { recursive: true }));

// Two processes at once, whose profiles a viewer must keep apart.
const { trace, report } = record(folder, [
  'sh',
  '-c',
  '"$0" 1 & "$0" 1; wait',
  program('split_program'),
]);

for (const [viewer, load] of Object.entries({
  DevTools: loadInDevTools,
  Catapult: loadInCatapult,
})) {
  describe(viewer, () => {
    /** @type {import('./view.mjs').View} */
    let view;
    before(async () => {
      view = await load(trace);
    });

    it('imports the trace without a warning', () => {
      assert.deepEqual(view.warnings, []);
    });

    it('has as many samples as the report', () => {
      assert.ok(report.samples > 200, `only ${report.samples} samples were recorded`);
      assert.equal(busySamples(view.tracks).length, report.samples);
    });

    it('gives each function the time that the report gives it', () => {
      for (const name of ['main', 'HotThree', 'HotOne']) {
        const expected = report.rows.find((row) => row.name === name)?.total_s;
        assert.ok(expected, `the report lacks ${name}`);
        const { count, seconds } = totalOf(view.tracks, name);
        // A trace holds whole microseconds.
        assert.ok(Math.abs(seconds - expected) <= count * 1e-6, `${name}: ${seconds}, ${expected}`);
      }
    });

    it('shows the 3:1 split under main, on a named track for each process', () => {
      const tracks = view.tracks.filter((track) => totalOf([track], 'HotThree').count > 0);
      assert.deepEqual(tracks.map((track) => track.name), ['split_program', 'split_program']);
      assert.notEqual(tracks[0].pid, tracks[1].pid);
      for (const track of tracks) {
        const three = totalOf([track], 'HotThree').seconds;
        const share = three / (three + totalOf([track], 'HotOne').seconds);
        assert.ok(Math.abs(share - 0.75) < 0.1, `HotThree has a share of ${share}`);
        const stacks = track.samples.map((sample) => sample.stack);
        assert.ok(stacks.some((s) => s.includes('HotOne') && s.indexOf('main') > s.indexOf('HotOne')));
      }
    });
  });
}

it('DevTools draws the functions in its flame chart', async () => {
  const { drawn, seconds } = await loadInDevTools(trace);
  assert.ok(seconds > 0.9, `the chart is ${seconds} s wide`);
  for (const name of ['main', 'HotThree', 'HotOne']) assert.ok(drawn.has(name), name);
});

it("DevTools' panel fills its Bottom-up table for a main thread", async () => {
  const single = record(mkdtempSync(join(folder, 'single-')), [program('split_program'), '0.3']);
  await withPage(async (page) => {
    await openInPanel(page, single.trace);
    for (const row of [1, 2]) await clickTitle(page, row);
    await page.getByRole('tab', { name: 'Bottom-up' }).click();
    const heaviest = await page.locator('.activity-name:visible').first().textContent();
    assert.equal(heaviest, 'Spin');
  });
});
