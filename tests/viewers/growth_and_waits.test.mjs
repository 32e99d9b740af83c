// Bytes, wakers and flows, in the page and in other viewers.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, it } from 'node:test';
import { loadInCatapult } from './catapult.mjs';
import { loadInDevTools } from './devtools.mjs';
import { exported } from './isoprof.mjs';
import { madeUp, pageOf, rowsOf, settle } from './page.mjs';
import { inEachBrowser } from './page_checks.mjs';
import { loadInPerfetto } from './perfetto.mjs';

const folder = mkdtempSync(join(tmpdir(), 'isoprof-waits-'));
after(() => rmSync(folder, { recursive: true }));
const lock = madeUp(folder, 'lock');

it('Perfetto links the two ends of each flow', async () => {
  const query = await loadInPerfetto(exported(lock, '.pftrace'));
  const flows = query(`select json_array(a.name, b.ts - a.ts, a.track_id != b.track_id)
    from flow join slice a on a.id = slice_out join slice b on b.id = slice_in`);
  assert.deepEqual(flows.map(String), Array(10).fill('message,30000000,1'));
});

it('DevTools and Catapult link them too', async () => {
  const trace = exported(lock, '.json');
  for (const load of [loadInDevTools, loadInCatapult]) {
    const { arrows, warnings } = await load(trace);
    assert.deepEqual([arrows, warnings], [10, []], load.name);
  }
});

inEachBrowser('growth and waits', async ({ page, check, reads }) => {
  await check('allocations are shown in bytes, and can be held to the live ones', pageOf(madeUp(folder, 'bytes')), async () => {
    const firstRow = async () => (await rowsOf(page))[0].slice(0, 2).join();
    assert.equal(await firstRow(), 'churn,300 MB');
    await page.selectOption('#fate', { label: await page.innerText('#fate option:has-text("live")') });
    assert.equal(await firstRow(), 'keep,100 MB');
  });

  await check('a click on a wait leads to its waker, and a flow tells its ends', pageOf(lock), async () => {
    const box = await page.locator('#track').boundingBox();
    assert.ok(box);
    /** @type {(share: number, pattern: RegExp) => Promise<number>} the height where the tip matches */
    const seek = async (share, pattern) => {
      for (let y = box.y + 2; y < box.y + box.height; y += 3) {
        await page.mouse.move(box.x + share * box.width, y);
        await settle(page);
        if (pattern.test(await page.innerText('#tooltip'))) return y;
      }
      assert.fail(`no tip matches ${pattern}`);
    };
    await seek(0.11, /From\s+holder.*To\s+waiter/s);
    await page.mouse.click(box.x + 0.56 * box.width, await seek(0.56, /Woken by\s+holder.*Unlock/s));
    await reads('#picked', /woken by\s*holder \(2\) in Unlock < Save/);
  });
});
