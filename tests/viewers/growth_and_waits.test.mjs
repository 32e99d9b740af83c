// Bytes, wakers and flows, in the page and in Perfetto.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, it } from 'node:test';
import { isoprof } from './isoprof.mjs';
import { madeUp, pageOf, rowsOf, settle } from './page.mjs';
import { inEachBrowser } from './page_checks.mjs';
import { loadInPerfetto } from './perfetto.mjs';

const folder = mkdtempSync(join(tmpdir(), 'isoprof-waits-'));
after(() => rmSync(folder, { recursive: true }));
const lock = madeUp(folder, 'lock');

it('Perfetto links the two ends of each flow', async () => {
  isoprof('export', lock, '-o', `${lock}.pftrace`);
  const query = await loadInPerfetto(`${lock}.pftrace`);
  const flows = query(`select a.name, b.ts - a.ts, a.track_id != b.track_id, count(*)
    from flow join slice a on a.id = slice_out join slice b on b.id = slice_in group by 1, 2, 3`);
  assert.deepEqual(flows.map(String), ['message,30000000,1,10']);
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
        if (pattern.test(await page.innerText('#tip'))) return y;
      }
      assert.fail(`no tip matches ${pattern}`);
    };
    await seek(0.11, /From\s+holder.*To\s+waiter/s);
    await page.mouse.click(box.x + 0.56 * box.width, await seek(0.56, /Woken by\s+holder.*Unlock/s));
    await reads('body', /woken by\s*holder\s*in Unlock < Save/);
  });
});
