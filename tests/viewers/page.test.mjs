// The HTML page, used by pointer and by keys. page_recordings.cc makes the recordings.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { isoprof, program, record } from './isoprof.mjs';
import { madeUp, open, pageOf, pointOf, press, rowsOf, settle } from './page.mjs';
import { inEachBrowser } from './page_checks.mjs';

const folder = mkdtempSync(join(tmpdir(), 'isoprof-page-'));
after(() => rmSync(folder, { recursive: true }));
const known = madeUp(folder, 'known');
const knownPage = pageOf(known);

const large = madeUp(folder, 'large');
const largePage = pageOf(large);

inEachBrowser('the page', async ({ page, check, reads, agreesWithReport, hueAt, drag }) => {
  await check('gives the totals of a report, and says what was lost', knownPage, async () => {
    await agreesWithReport(known, '--frames', 'script');
    await page.click('#all-frames');
    await agreesWithReport(known);
    assert.deepEqual((await rowsOf(page))[0], ['hot', '500 ms', '50.0%', '500 ms', '50.0%']);
    await reads('#runs', /990 samples, 10 lost, 15 truncated/);
    await reads('#notes', /a note/);
    await reads('#lanes', /^left\s+60.0%\s+right\s+30.0%\s+main \(1\)\s+9.0%\s+\[lost]\s+1.0%$/);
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
    await press(page, 'o');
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
    await page.click('#lanes .choose');
    await agreesWithReport(known, '--isolate', 'left');
    await page.selectOption('#vm_tag', 'GC');
    assert.ok(await page.waitForSelector('#empty'));
    await reads('#empty', /No sample passes[^]*Isolate is left; there are: left, right/);
  });

  await check('selects a range by dragging, and by keys', knownPage, async () => {
    await press(page, 'o');
    await drag(0.65, 0.85);
    await reads('#selected', / in (199|200|201) samples/);
    assert.equal((await rowsOf(page))[0][0], 'copy');
    await press(page, 'Escape', 'ArrowRight', 'ArrowRight', 'Shift+ArrowRight');
    await agreesWithReport(known, '--from', '20ms', '--to', '140ms');
  });

  await check('colours frames by kind, describes them and zooms', knownPage, async () => {
    await press(page, 'o');
    for (const theme of ['light', 'dark']) {
      assert.equal(await page.getAttribute('html', 'data-theme'), theme);
      const hues = [
        await hueAt(0.2, 2),
        await hueAt(0.2, 3),
        await hueAt(0.2, 4),
        await hueAt(0.93, 3),
      ];
      assert.deepEqual(hues, ['blue', 'green', 'amber', 'red']);
      await press(page, 'l');
    }
    await page.mouse.click(...(await pointOf(page, '#flame', 0.2, 3)));
    await reads(
      '#tooltip',
      /^script\s+Total\s+600 ms \(60.0%\)\s+Self\s+100 ms.*\s+Source\s+\/src\/app.js:7\s+Module\s+\/opt\/vm/,
    );
    assert.equal(await hueAt(0.8, 4), 'amber');
  });

  await check('walks both graphs by keys', knownPage, async () => {
    await press(page, 'o');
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
    await press(page, 'o');
    await press(page, '/');
    await page.keyboard.type(' MARK ');
    await reads('#matched', /^20.0% in 1 function$/);
    assert.deepEqual([await hueAt(0.8, 2), await hueAt(0.2, 2)], ['purple', 'grey']);
    for (const query of ['/^(mark|copy)$/', '/^(MARK|copy)$/i', 'mark | copy']) {
      await page.fill('#search', query);
      await reads('#matched', /^31.5% in 2 functions$/);
    }
    for (const query of ['app.js:7', 'src/app.js:12']) {
      await page.fill('#search', query);
      await reads('#matched', /^60.0% in 2 functions$/);
    }
    await page.fill('#search', 'app.js:8');
    await reads('#matched', /^No function matches/);
    await page.fill('#search', '/(/');
    await reads('#matched', /Invalid regular expression|unterminated parenthetical/);
    await page.fill('#search', '(');
    await reads('#matched', /^No function matches. Try .*malloc\|free/);
    await press(page, 'Escape');
    await page.click('#columns >> text=Total');
    assert.equal((await rowsOf(page))[0][0], 'main');
    await page.click('#columns >> text=Function');
    await page.click('#columns >> text=Function');
    assert.equal((await rowsOf(page))[0][0], 'Visit');
  });

  await check('gives the callers of all matches, or says where they are', knownPage, async () => {
    await page.fill('#search', 'visit');
    await reads('#matched', /Try All frames/);
    await page.click('#all-frames');
    await page.fill('#search', 'hot|copy');
    await page.click('#callers');
    await press(page, 'g', 'Home');
    await reads('#frame', /^the matches of hot\|copy, all calls, with callers · Total 815 ms/);
    await press(page, 'ArrowDown', 'ArrowRight');
    await reads('#frame', /^Mark · Total 200 ms/);
  });

  await check('keeps its view in the address', knownPage, async () => {
    await press(page, 'o');
    await page.mouse.click(...(await pointOf(page, '#flame', 0.2, 3)));
    await page.selectOption('#isolate', 'left');
    await page.fill('#search', 'hot');
    await drag(0.7, 0.9);
    await reads('#empty', /No sample passes/);
    await drag(0.1, 0.3);
    const isAsItWasLeft = async () => {
      await reads('#selected', / in (199|200|201) samples/);
      await reads('#matched', /^8[23].\d% in 1 function/);
      // The keys start from the frame that is zoomed to.
      await press(page, 'g', 'ArrowDown', 'ArrowUp');
      await reads('#frame', /^script · /);
    };
    await isAsItWasLeft();
    await page.waitForFunction(() => /range=\d+\.(29|30)\d{7}/.test(location.hash));
    await open(page, knownPage, await page.evaluate(() => location.hash));
    await isAsItWasLeft();
    await page.click('#clear');
    await reads('#selected', / in 990 samples/);
    await page.evaluate(() => history.back());
    await page.waitForSelector('#clear:enabled');
    assert.equal(await page.inputValue('#isolate'), 'left');
    await reads('#selected', / in (199|200|201) samples/);
    await open(page, knownPage, '#range=9.x&pick=span-7&zoom=99999.1&merged=-1&window=5.1&of=&table=slowest&open=.&widths=7');
    await reads('#selected', / in 990 samples$/);
  });

  await check('gives shares of the selection, and keys that work in a list', knownPage, async () => {
    await open(page, knownPage, '#range=500000000.700000000');
    await reads('#lanes', /^left\s+50.5%\s+right\s+49.5%/);
    assert.match((await page.textContent('#isolate')) ?? '', /left – 50.5%/);
    await page.selectOption('#vm_tag', 'GC');
    await reads('#lanes', /^left\s+0%\s+right\s+100%/);
    await press(page, 'f', 'r', 'f', 'b');
    assert.equal(await page.$eval('#isolate', (list) => Reflect.get(list, 'selectedIndex')), 0);
    assert.equal(await page.getAttribute('#bottom-up', 'aria-pressed'), 'true');
  });

  await check('shows files and lines at any width, in a table that grows', knownPage, async () => {
    for (const width of [390, 1920, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      await settle(page);
      await settle(page);
      assert.match(await page.locator('#rows .place').first().innerText(), /^app.js:7/);
      assert.ok(await page.locator('#rows .place').first().isVisible());
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    }
    const sizeOfTable = () => page.$eval('#table', (table) => table.clientWidth);
    const before = await sizeOfTable();
    await page.focus('#beside-table');
    await press(page, 'ArrowLeft', 'ArrowLeft');
    assert.equal(await sizeOfTable(), before + 80);
    await press(page, 'x');
    assert.equal(await sizeOfTable(), 0);
    await page.click('#show-table');
    assert.equal(await sizeOfTable(), before + 80);
  });

  const part = join(folder, 'part.html');
  isoprof('export', known, '--isolate', 'right', '--from', '700ms', '-o', part);
  await check('says that it is a part', part, () =>
    reads('#part', /^A part of the recording. Only: isolate right; from 700 ms.$/),
  );

  await check('keeps odd names as text', pageOf(madeUp(folder, 'names')), async () => {
    const names = ['"quoted" \'twice\';', 'two\\nlines', '</script><i id=made>', '<!--<script>'];
    names.push('\\x1b[31mred', '@DATA@', '__proto__', 'bad\ufffd');
    assert.deepEqual(
      (await rowsOf(page)).map(([name]) => name),
      names,
    );
    assert.deepEqual(await page.locator('#notes li').allTextContents(), names);
    await page.click('#sheets [value="spans"]');
    assert.deepEqual((await rowsOf(page)).map(([name]) => name), names);
    await page.selectOption('#user_tag', names[2]);
    await page.focus('#flame');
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
    await page.fill('#search', 'f2000');
    await settle(page);
    const top = await page.$eval('#flame', (flame) => flame.scrollTop);
    assert.ok(top < 2000 * 18 && top > 1960 * 18, `the match is out of view, at ${top}`);
  });

  await check('adds a million samples up, and keeps few rows', largePage, async () => {
    await agreesWithReport(large);
    assert.ok((await rowsOf(page)).length < 50);
    await press(page, 't', 'End');
    await page.selectOption('#isolate', 'isolate 3');
    await page.selectOption('#span', 'step 7');
    await agreesWithReport(large, '--isolate', 'isolate 3', '--span', 'step 7');
    assert.equal(await page.$eval('#rows', (rows) => rows.scrollTop), 0);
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
    await reads('#groups', /Mean of parse\s+1.00 ms → 2.00 ms/);
    assert.equal(await page.locator('#rows .swatch').count(), 0);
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

  const whole = readFileSync(knownPage, 'utf8');
  const cut = join(folder, 'cut.html');
  await check('says that it is cut short, or damaged', knownPage, async () => {
    for (const before of ['.card {', 'class View', '<i id="timeline-data"', '"></i>\n</body>']) {
      writeFileSync(cut, whole.slice(0, whole.indexOf(before)));
      await open(page, cut);
      await reads('#splash', /its file was cut short/);
    }
    for (const id of ['sample-data', 'data']) {
      writeFileSync(cut, whole.replace(new RegExp(`(id="${id}".*)[\\w+/]{40}"`), '$1"'));
      await open(page, cut);
      await reads('#splash', /Cannot read the profile.*export it again/);
    }
  });
});
