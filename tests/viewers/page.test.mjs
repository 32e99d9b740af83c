// The HTML page, used in Chromium by pointer and by keys. page_recordings.cc makes the recordings.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, it } from 'node:test';
import { formatDuration } from '../../userspace/export/page/web/format.js';
import { withPage } from './browser.mjs';
import { isoprof, program, record } from './isoprof.mjs';
import { madeUp, open, pageOf, pointOf, press, rowsOf, settle, textOf } from './page.mjs';
import { withoutSuffix } from './totals.mjs';

const folder = mkdtempSync(join(tmpdir(), 'isoprof-page-'));
after(() => rmSync(folder, { recursive: true }));
const known = madeUp(folder, 'known');
const knownPage = pageOf(known);

it('the page', (suite) =>
  withPage(async (page) => {
    page.setDefaultTimeout(30_000);
    await page.setViewportSize({ width: 1400, height: 1200 });
    /** @type {string[]} */
    const faults = [];
    page.on('pageerror', (error) => faults.push(String(error)));
    page.on(
      'request',
      (request) => /^(file|blob):/.test(request.url()) || faults.push(request.url()),
    );

    /** @type {(name: string, path: string, body: () => Promise<void>) => Promise<void>} */
    const check = (name, path, body) =>
      suite.test(name, async () => {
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
      /** @param {number} seconds */
      const worded = (seconds) => formatDuration(Math.round(seconds * 1e9));
      const wanted = report.rows.map((row) =>
        [row.name, worded(row.self_s), worded(row.total_s)].join(),
      );
      const names = new Set(report.rows.map((row) => row.name));
      const shown = (await rowsOf(page)).map(([name = '', self, , total]) =>
        [withoutSuffix(name, names), self, total].join(),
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

    await check('gives the totals of a report, and says what was lost', knownPage, async () => {
      await agreesWithReport(known);
      assert.deepEqual((await rowsOf(page))[0], ['hot', '500 ms', '50.0%', '500 ms', '50.0%']);
      await reads('#runs', /990 samples, 10 lost, 15 truncated/);
      await reads('#notes', /a note/);
      await reads('#lanes', /^left\s+60.0%\s+right\s+30.0%\s+\[no isolate]\s+9.0%$/);
    });

    const real = record(folder, [program('split_program'), '0.3']).recording;
    await check(
      'gives the totals of a real program, in a lane for its thread',
      pageOf(real),
      async () => {
        await agreesWithReport(real);
        await reads('#lanes', /^split_program \(\d+\)/);
      },
    );

    await check('filters as a report does', knownPage, async () => {
      for (const [list, value, ...flags] of [
        ['#isolate', 'right', '--isolate', 'right'],
        ['#thread', 'main (1)', '--thread', '1'],
        ['#vm_tag', 'GC', '--vm-tag', 'GC'],
        ['#user_tag', 'checkout', '--user-tag', 'checkout'],
      ]) {
        await page.selectOption(list, value);
        await agreesWithReport(known, ...flags);
        await page.click('#clear');
      }
      await page.click('#lanes button');
      await agreesWithReport(known, '--isolate', 'left');
      await page.selectOption('#vm_tag', 'GC');
      assert.ok(await page.waitForSelector('#empty'));
      await reads('#empty', /No sample passes[^]*Isolate is left; there are: left, right/);
    });

    await check('selects a range by dragging, and by keys', knownPage, async () => {
      await page.mouse.move(...(await pointOf(page, '#track', 0.65, 1)));
      await page.mouse.down();
      await page.mouse.move(...(await pointOf(page, '#track', 0.85, 1)), { steps: 3 });
      await page.mouse.up();
      await reads('#selected', / in (199|200|201) samples/);
      assert.equal((await rowsOf(page))[0][0], 'copy');
      await press(page, 'Escape', 'ArrowRight', 'ArrowRight', 'Shift+ArrowRight');
      await agreesWithReport(known, '--from', '20ms', '--to', '140ms');
    });

    await check('colours frames by kind, describes them and zooms', knownPage, async () => {
      for (const theme of ['light', 'dark']) {
        assert.equal(await page.getAttribute('html', 'data-theme'), theme);
        const hues = [
          await hueAt(0.2, 2),
          await hueAt(0.2, 3),
          await hueAt(0.2, 4),
          await hueAt(0.93, 3),
        ];
        assert.deepEqual(hues, ['blue', 'green', 'amber', 'red']);
        await press(page, 'd');
      }
      await page.mouse.click(...(await pointOf(page, '#flame', 0.2, 3)));
      await reads(
        '#tooltip',
        /^script\s+Total\s+600 ms \(60.0%\)\s+Self\s+100 ms.*\s+Source\s+\/src\/app.js:7\s+Module\s+\/opt\/vm/,
      );
      assert.equal(await hueAt(0.8, 4), 'amber');
    });

    await check('walks both graphs by keys', knownPage, async () => {
      await press(page, 'ArrowDown', 'ArrowDown', 'ArrowRight');
      await reads('#frame', /^Mark · Total 200 ms/);
      await press(page, 'b', 'ArrowDown', 'ArrowRight');
      await reads('#frame', /^copy · Total 315 ms \(31.5%\) · Self 315 ms/);
      await press(page, 'ArrowDown', 'ArrowRight');
      await reads('#frame', /^Run · Total 100 ms \(10.0%\) · Self 0 /);
      await press(page, 'm', 'Home');
      await reads('#frame', /^Run, all calls, with callers · Total 700 ms/);
      await press(page, 'b', 't', 'ArrowDown', 'ArrowDown', 'Enter', 'g', 'Home');
      await reads('#frame', /^copy, all calls, with callees · Total 315 ms/);
      await press(page, '?');
      await reads('#help[open]', /zoom in, zoom out/);
    });

    await check('searches, counting each sample once, and sorts', knownPage, async () => {
      await press(page, '/');
      await page.keyboard.type(' MARK ');
      await reads('#matched', /^20.0% in 1 function$/);
      assert.deepEqual([await hueAt(0.8, 2), await hueAt(0.2, 2)], ['purple', 'grey']);
      await page.fill('#search', '/^(mark|copy)$/');
      await reads('#matched', /^31.5% in 2 functions$/);
      await page.fill('#search', '/(/');
      await reads('#matched', /Invalid regular expression/);
      await page.fill('#search', '(');
      await reads('#matched', /^No function matches$/);
      await press(page, 'Escape');
      await page.click('#columns >> text=Total');
      assert.equal((await rowsOf(page))[0][0], 'main');
      await page.click('#columns >> text=Function');
      await page.click('#columns >> text=Function');
      assert.equal((await rowsOf(page))[0][0], 'Visit');
    });

    await check('keeps odd names as text', pageOf(madeUp(folder, 'names')), async () => {
      const names = ['"quoted" \'twice\';', 'two\\nlines', '</script><i id=made>', '<!--<script>'];
      names.push('\\x1b[31mred', '@DATA@', '__proto__', 'bad\ufffd');
      assert.deepEqual(
        (await rowsOf(page)).map(([name]) => name),
        names,
      );
      assert.deepEqual(await page.locator('#notes li').allTextContents(), names);
      await page.selectOption('#user_tag', names[2]);
      await press(page, 'End');
      await reads('#tooltip', /^<\/script><i id=made>/);
      assert.equal(await page.locator('#made').count(), 0);
    });

    await check('lists the first of many notes', pageOf(madeUp(folder, 'notes')), async () => {
      await reads('#notes summary b', /^10,000 notes$/);
      const listed = await page.locator('#notes li').allTextContents();
      assert.deepEqual(listed.slice(99), [
        'note 100',
        '9,900 more; isoprof report --json has all.',
      ]);
    });

    await check('forbids itself the network', knownPage, async () => {
      const refused = await page.evaluate(
        () =>
          new Promise((done) => {
            document.addEventListener('securitypolicyviolation', (event) =>
              done(event.effectiveDirective),
            );
            fetch('data:,').then(
              () => done('nothing'),
              () => {},
            );
          }),
      );
      assert.equal(refused, 'connect-src');
    });

    await check('reaches the end of a deep stack', pageOf(madeUp(folder, 'deep')), async () => {
      await press(page, 'End');
      await reads('#frame', /^f4000 · /);
      assert.ok((await page.$eval('#flame', (flame) => flame.scrollTop)) > 3900 * 18);
      await press(page, 'b', 'End');
      await reads('#frame', /^f1 · /);
    });

    const large = madeUp(folder, 'large');
    await check('adds a million samples up, and keeps few rows', pageOf(large), async () => {
      await agreesWithReport(large);
      assert.ok((await rowsOf(page)).length < 40);
    });

    await check('says that there are no samples', pageOf(madeUp(folder, 'empty')), async () => {
      await reads('#empty', /The recording holds no samples/);
      await press(page, 'b', 't', 'Enter', 'r', 'ArrowRight');
    });

    const diff = join(folder, 'diff.html');
    const compared = [madeUp(folder, 'before'), madeUp(folder, 'after')];
    isoprof('diff', ...compared, '-o', diff);
    await check('shows what grew, appeared and vanished, and greys noise', diff, async () => {
      assert.deepEqual(
        (await rowsOf(page)).slice(0, 4).map((row) => row.slice(0, 3)),
        [
          ['grows', '+1.00 s', '+100%'],
          ['appears', '+500 ms', 'new'],
          ['vanishes', '−500 ms', 'gone'],
          ['steady', '+10.0 ms', 'noise'],
        ],
      );
      await reads('#result', /slower.*grows: \+1.00 s of \+1.01 s/s);
      await reads('#runs', /before\.isoprof.*after\.isoprof/s);
      const hues = [
        await hueAt(0.3, 3),
        await hueAt(0.7, 2),
        await hueAt(0.87, 2),
        await hueAt(0.96, 2),
      ];
      assert.deepEqual(hues, ['red', 'grey', 'red', 'blue']);
      await page.click('#widths >> text=Before');
      assert.equal(await hueAt(0.87, 2), 'blue');
      await press(page, 'b', 'g', 'ArrowDown', 'ArrowDown');
      await reads('#frame', /^Parse · Change \+1.00 s \(\+100%\).* · Total 1.00 s → 2.00 s/);
      assert.throws(
        () => isoprof('diff', ...compared, '-o', `${diff}.json`),
        /does not end in .html/,
      );
    });

    const cut = join(folder, 'cut.html');
    writeFileSync(
      cut,
      readFileSync(knownPage, 'utf8').replace(/[\w+/]{40}(<\/script>\s*<\/body>)/, '$1'),
    );
    await check('says that its data is damaged', cut, () =>
      reads('#splash', /Cannot read the profile/),
    );
  }));
