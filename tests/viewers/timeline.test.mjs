// Isolates, events and losses as the viewers read them.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, it } from 'node:test';
import { loadInCatapult } from './catapult.mjs';
import { loadInDevTools } from './devtools.mjs';
import { exported, madeUp } from './isoprof.mjs';
import { totalOf } from './view.mjs';

const folder = mkdtempSync(join(tmpdir(), 'isoprof-viewers-'));
after(() => rmSync(folder, { recursive: true }));
const trace = exported(madeUp(folder, 'timeline'), '.json');

for (const [viewer, load] of Object.entries({
  DevTools: loadInDevTools,
  Catapult: loadInCatapult,
})) {
  it(`${viewer} gives each isolate its tracks, without a warning`, async () => {
    const { tracks, warnings } = await load(trace);
    /** @param {string} name */
    const named = (name) => tracks.filter((track) => track.name === name);

    assert.deepEqual(warnings, []);
    for (const isolate of ['left', 'right']) {
      assert.equal(totalOf(named(isolate), 'Run').count, 36);
      assert.equal(totalOf(named(isolate), 'Run').seconds.toFixed(6), '0.036000');
      assert.equal(totalOf(named(`${isolate} (helper one)`), 'Mark').count, 2);
      assert.equal(totalOf(named(`${isolate} (helper two)`), 'Mark').count, 2);
      for (const span of ['task', 'tiny', 'crossing']) {
        assert.equal(named(isolate)[0].spans.filter((name) => name === span).length, 4, span);
      }
    }
    assert.equal(named('[lost]')[0].samples[0].stack[0], '[lost]');
  });
}
