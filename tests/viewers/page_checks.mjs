// Runs checks of the page in each browser, and gives them ways to read it.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { formatDuration } from '../../userspace/export/page/web/format.js';
import { BROWSERS, withPage } from './browser.mjs';
import { isoprof } from './isoprof.mjs';
import { open, pointOf, rowsOf, settle, textOf } from './page.mjs';
import { withoutSuffix } from './totals.mjs';

/** @param {number} seconds */
export const worded = (seconds) => formatDuration(Math.round(seconds * 1e9));

/**
 * @param {import('playwright-core').Page} page
 * @param {import('node:test').TestContext} suite
 */
function toolsFor(page, suite) {
  /** @type {string[]} */
  const faults = [];
  // Firefox reports the refusal and the damage that two checks provoke, though the page handles them.
  const provoked = /blocked the loading .* at data:,|Failed to read data from the ReadableStream/;
  page.on('pageerror', (error) => provoked.test(String(error)) || faults.push(String(error)));
  page.on('request', (sent) => /^(file|blob|about):/.test(sent.url()) || faults.push(sent.url()));

  /** @type {(name: string, path: string, body: () => Promise<void>) => Promise<void>} */
  const check = (name, path, body) =>
    suite.test(name, async () => {
      await page.setViewportSize({ width: 1400, height: 1200 });
      await open(page, path);
      await body();
      assert.deepEqual(faults.splice(0), []);
    });
  /** @type {(selector: string, pattern: RegExp) => Promise<void>} */
  const reads = async (selector, pattern) => assert.match(await textOf(page, selector), pattern);
  /** @type {(recording: string, ...filters: string[]) => Promise<void>} */
  const agreesWithReport = async (recording, ...filters) => {
    /** @type {import('./isoprof.mjs').Report} */
    const report = JSON.parse(isoprof('report', recording, '--json', ...filters));
    const wanted = report.rows.map((row) =>
      [row.name, worded(row.self_s), worded(row.total_s)].join(),
    );
    const names = new Set(report.rows.map((row) => row.name));
    const shown = (await rowsOf(page)).map(([name = '', self, ...rest]) =>
      [withoutSuffix(name, names), self, rest.at(-2)].join(),
    );
    assert.ok(shown.length >= Math.min(wanted.length, 10));
    assert.deepEqual(
      shown.filter((row) => !wanted.includes(row)),
      [],
    );
    assert.equal(
      await page.getAttribute('#functions', 'aria-rowcount'),
      String(wanted.length + 1),
    );
    await reads('#selected', new RegExp(` in ${report.samples.toLocaleString('en-US')} samples`));
  };
  /** @type {(share: number, row: number) => Promise<string>} */
  const hueAt = async (share, row) => {
    await settle(page);
    const [red, green, blue] = await page.$eval(
      '#flame canvas',
      (canvas, [across, down]) => {
        const pen = /** @type {HTMLCanvasElement} */ (canvas).getContext('2d');
        return [
          ...(pen?.getImageData(across * canvas.clientWidth, down * 18 + 1, 1, 1).data ?? []),
        ];
      },
      [share, row],
    );
    if (Math.max(red, green, blue) - Math.min(red, green, blue) < 14) return 'grey';
    const hue =
      (Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / Math.PI;
    return hue < -30
      ? hue < -110
        ? 'blue'
        : 'purple'
      : hue < 20
        ? 'red'
        : hue < 90
          ? 'amber'
          : 'green';
  };
  /** @type {(from: number, to: number) => Promise<void>} between shares of the timeline's width */
  const drag = async (from, to) => {
    await page.mouse.move(...(await pointOf(page, '#track', from)));
    await page.mouse.down();
    await page.mouse.move(...(await pointOf(page, '#track', to)), { steps: 3 });
    await page.mouse.up();
  };
  return { page, check, reads, agreesWithReport, hueAt, drag };
}

/**
 * @param {string} name
 * @param {(tools: ReturnType<typeof toolsFor>) => Promise<void>} body
 */
export function inEachBrowser(name, body) {
  for (const browser of BROWSERS) {
    it(`${name}, in ${browser}`, (suite) =>
      withPage((page) => {
        page.setDefaultTimeout(60_000);
        return body(toolsFor(page, suite));
      }, browser));
  }
}
