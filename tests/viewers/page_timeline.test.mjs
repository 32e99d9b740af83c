// The page's timeline, and its tables of spans, stalls and counters, held against `isoprof report`.
import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { fileURLToPath } from 'node:url';
import { formatMoment, formatNumber } from '../../userspace/export/page/web/format.js';
import { isoprof, program, record } from './isoprof.mjs';
import { madeUp, open, pageOf, pointOf, press, rowsOf, settle } from './page.mjs';
import { inEachBrowser, worded } from './page_checks.mjs';

const folder = mkdtempSync(join(tmpdir(), 'isoprof-timeline-'));
after(() => rmSync(folder, { recursive: true }));
const game = madeUp(folder, 'timeline');
const gamePage = pageOf(game);
const scripts = fileURLToPath(new URL('../../examples/lua_host/scripts', import.meta.url));
const lua = record(folder, [program('lua_host'), ...readdirSync(scripts).map((name) => join(scripts, name))]).recording;

/** @type {(recording: string, ...options: string[]) => any} */
const report = (recording, ...options) => JSON.parse(isoprof('report', recording, '--json', ...options));

inEachBrowser('the timeline', async ({ page, check, reads, agreesWithReport }) => {
  /** @type {(sheet: string) => Promise<string[]>} */
  const listed = async (sheet) => {
    await page.click(`#sheets [value="${sheet}"]`);
    return (await rowsOf(page)).map(String);
  };
  /** @type {(recording: string, ...filters: string[]) => Promise<void>} */
  const spansAgree = async (recording, ...filters) => {
    /** @param {any} row */
    const name = (row) => row.name + (row.async ? ' (async)' : '');
    /** @type {{rows: any[], counters: any[]}} */
    const { rows, counters } = report(recording, '--by', 'span', ...filters);
    const figures = rows.map((row) => {
      const [total, ...rest] = ['total', 'p50', 'p99', 'max', 'cpu'].map((key) => worded(row[`${key}_s`]));
      return String([name(row), total, row.count, ...rest]);
    });
    assert.deepEqual((await listed('spans')).sort(), figures.sort());
    const values = counters.map((row) => String([row.name, ...[row.count, row.min, row.mean, row.max].map(formatNumber)]));
    assert.deepEqual((await listed('counters')).sort(), values.sort());
    /** @type {any[]} */
    const slowest = report(recording, '--slowest', '5', ...filters).rows;
    assert.deepEqual(
      (await listed('slowest')).slice(0, 5).map((row) => row.split(',', 2).join()),
      slowest.map((row) => String([name(row), worded(row.total_s)])),
    );
    await page.click('#sheets [value=""]');
  };
  /** @returns {Promise<number[]>} */
  const windowOf = async () => {
    await page.waitForTimeout(300); // the address follows a gesture after 200 ms
    const value = await page.evaluate(() => new URLSearchParams(location.hash.slice(1)).get('window'));
    return value?.split('.').map(Number) ?? [];
  };
  /** @type {(share: number, y: number) => Promise<[number, number]>} */
  const trackPoint = async (share, y) => {
    const [x, top] = await pointOf(page, '#track', share);
    return [x, top - 9 + y];
  };

  await check('has the figures of a report, under each filter', gamePage, async () => {
    for (const [hash, ...flags] of [
      [''],
      ['#process=store+(7)', '--process', '7'],
      ['#state=blocked', '--state', 'blocked'],
      ['#span=frame', '--span', 'frame'],
      ['#span=fetch&range=23500000.612500000', '--span', 'fetch', '--from', '23.5ms', '--to', '612.5ms'],
      ['#range=23500000.612500000', '--from', '23.5ms', '--to', '612.5ms'],
    ]) {
      await open(page, gamePage, `${hash || '#'}&frames=all`);
      await agreesWithReport(game, ...flags);
      await spansAgree(game, ...flags);
    }
  });

  await check('has the figures of a real program', pageOf(lua), async () => {
    await agreesWithReport(lua, '--frames', 'script');
    await spansAgree(lua);
    const [{ name, tid }] = report(lua, '--by', 'thread').rows;
    await page.selectOption('#thread', `${name} (${tid})`);
    await spansAgree(lua, '--thread', String(tid));
    await page.click('#clear');
    await page.selectOption('#span', 'query');
    await agreesWithReport(lua, '--frames', 'script', '--span', 'query');
    await page.click('#clear');
    /** @type {any[]} */
    const stalls = report(lua, '--stalls', '-n', '3').rows;
    assert.deepEqual(
      (await listed('stalls')).slice(0, 3).map((row) => row.replace(/.*?,/, '')),
      stalls.map((row) => String([worded(row.total_s), formatMoment(Math.round(row.begin_s * 1e9), 1e5)])),
    );
    await page.click('#rows [role="row"]');
    // A tick beside the stall may lie within half a period of it.
    const counts = [0, 1, 2].map((more) => (stalls[0].samples + more).toLocaleString('en-US'));
    await reads('#selected', new RegExp(` in (${counts.join('|')}) samples`));
  });

  await check('leads with the function that waited, and splits its time', gamePage, async () => {
    const rows = (await rowsOf(page)).map((row) => row.filter((_, at) => at !== 2).slice(0, 5).join());
    assert.deepEqual(rows.slice(0, 3), ['draw,500 ms,500 ms,,', 'pause,442 ms,,442 ms,', 'loop,50.0 ms,,,50.0 ms']);
    assert.match(rows.at(-1) ?? '', /^\[native\],150 ms/);
    await reads('#states', /^Blocked\s+Waiting for a CPU$/);
  });

  await check('leads from the table to the slowest span and its flame graph', gamePage, async () => {
    await page.click('#sheets [value="spans"]');
    await page.click('#rows >> text=frame');
    await page.waitForSelector('#picked >> text=number');
    await reads('#picked', /^frame\s*Time\s*18.0 ms\s*At\s*0.6000 s\s*In\s*game\s*number\s*30\s*<i id=made>\s*<\/script>\\n/);
    assert.equal(await page.locator('#made').count(), 0);
    assert.deepEqual(await windowOf(), [591000001, 627000001]);
    await press(page, 'g', 'End', 'ArrowRight');
    await reads('#frame', /^load · Total 8.00 ms/);
    await page.evaluate(() => history.back());
    await page.waitForSelector('#picked', { state: 'hidden' });
    await reads('#columns', /p99/);
  });

  await check('picks spans, counters and calls with the pointer', gamePage, async () => {
    await open(page, gamePage, '#window=600000000.620000000');
    await reads('#lanes', /^game test \(1\)\s+87.0%\s+spans\s+heap\s+samples\s+server/);
    // Activity is 22 pixels high, a row of spans or of calls 16, and a counter 26.
    await page.mouse.click(...(await trackPoint(0.05, 22 + 16 + 8)));
    await reads('#picked', /^draw\s*Time\s*2.00 ms/);
    await page.mouse.move(...(await trackPoint(0.5, 22 + 32 + 13)));
    await reads('#tooltip', /^heap\s+Value\s+130\s+Least\s+100\s+Mean\s+124.5\s+Most\s+149$/);
    await page.mouse.click(...(await trackPoint(0.7, 22 + 32 + 26 + 16 + 8)));
    await reads('#selected', /^9.00 ms in 9 samples|^8.00 ms in \d samples/);
    assert.equal((await rowsOf(page))[0][0], 'load');
    await page.selectOption('#grouping', 'process');
    await reads('#lanes', /^test \(1\)[^]*store \(7\)[^]*async$/);
  });

  await check('pans and zooms from the whole run to one sample', gamePage, async () => {
    await page.mouse.move(...(await trackPoint(0.6155, 8)));
    await page.keyboard.down('Control');
    await page.mouse.wheel(0, -200);
    await page.keyboard.up('Control');
    await page.waitForFunction(() => location.hash.includes('window'));
    await press(page, ...'w'.repeat(16));
    const [from, to] = await windowOf();
    assert.ok(to - from < 1e6 && from > 612e6 && to < 619e6, `${from} to ${to}`);
    await press(page, 'd');
    assert.ok((await windowOf())[0] > from);
    await page.mouse.move(...(await pointOf(page, '#ruler', 0.2)));
    await page.mouse.down();
    await page.mouse.move(...(await pointOf(page, '#ruler', 0.9)), { steps: 2 });
    await page.mouse.up();
    assert.ok((await windowOf())[0] < from);
    await press(page, 'z');
    assert.deepEqual(await windowOf(), []);
  });

  await check('keeps a thousand isolates at hand', pageOf(madeUp(folder, 'crowd')), async () => {
    assert.ok((await page.locator('#lanes > div').count()) < 20);
    await page.click('#sheets [value="slowest"]');
    await page.click('#rows [role="row"]');
    await settle(page);
    await reads('#lanes', /worker 900\s+100%\s+spans\s+samples/);
  });
});
