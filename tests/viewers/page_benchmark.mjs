// Times the page on a million samples and a million spans; tests/benchmarks/page runs it. A step's
// time runs from its input until the next frame is painted, and includes the driver's own, which the
// first row shows.
import { statSync } from 'node:fs';
import { BROWSERS, withPage } from './browser.mjs';
import { madeUp, open, pageOf, pointOf, settle } from './page.mjs';

const ROUNDS = 9;
const FRAMES = 120;
const [folder, ...named] = process.argv.slice(2);
const [large, deep] = [pageOf(madeUp(folder, 'large')), pageOf(madeUp(folder, 'deep'))];
console.log(`page: ${(statSync(large).size / 2 ** 20).toFixed(1)} MB`);

/** @type {(name: string, times: number[]) => void} */
function printTimes(name, times) {
  const sorted = times.map(Math.round).sort((a, b) => a - b);
  console.log(`${name}: ${sorted[times.length >> 1]} ms (${sorted[0]} to ${sorted.at(-1)})`);
}

/**
 * Presses a key before each frame, with no driver in between.
 * @param {import('playwright-core').Page} page
 * @param {string} name
 * @param {string} keys pressed in turn
 */
async function printFrameRate(page, name, keys) {
  const ms = await page.evaluate(
    async ({ keys, frames }) => {
      const start = performance.now();
      for (let frame = 0; frame < frames; ++frame) {
        const key = keys[frame % keys.length];
        document.body.dispatchEvent(new KeyboardEvent('keydown', { key }));
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      }
      return performance.now() - start;
    },
    { keys, frames: FRAMES },
  );
  console.log(`${name}: ${Math.round((1000 * FRAMES) / ms)} frames a second`);
}

/** @param {import('playwright-core').Page} page */
async function measure(page) {
  /** @type {(name: string, step: (round: number) => unknown) => Promise<void>} */
  const time = async (name, step) => {
    const times = [];
    for (let round = 0; round < ROUNDS; ++round) {
      const start = performance.now();
      await step(round);
      await settle(page);
      times.push(performance.now() - start);
    }
    printTimes(name, times);
  };
  /** @param {string[]} keys pressed in turn, one a round */
  const pressing =
    (...keys) =>
    (/** @type {number} */ round) =>
      page.keyboard.press(keys[round % keys.length]);

  const loads = [];
  for (let round = 0; round < ROUNDS; ++round) {
    // The browser is still freeing the page before for a moment.
    await page.goto('about:blank');
    await page.waitForTimeout(1000);
    await open(page, large);
    await page.waitForFunction(() => performance.getEntriesByName('painted').length > 0);
    loads.push(await page.evaluate(() => performance.getEntriesByName('painted')[0].startTime));
  }
  printTimes('first picture, from the start of navigation', loads);
  await time('a key that does nothing', pressing('q'));
  await page.keyboard.press('f');
  const nextIsolate = pressing(...Array(ROUNDS - 1).fill('ArrowDown'), 'ArrowUp');
  await time('filter', nextIsolate);
  await page.keyboard.press('c');
  await page.keyboard.press('g');
  await printFrameRate(page, 'zoom at the whole run', 'ws');
  await page.click('#lanes .toggle');
  await printFrameRate(page, 'zoom in and out, with a flame chart', 'w'.repeat(20) + 's'.repeat(20));
  await page.keyboard.press('w');
  await printFrameRate(page, 'pan, with a flame chart', 'ad');
  const [x, y] = await pointOf(page, '#flame', 0.05, 2);
  await time('hover', (round) => page.mouse.move(x + 40 * round, y));
  await time('zoom the flame graph', (round) => page.mouse.click(x, y - 36 * (round % 2)));
  const [left, lane] = await pointOf(page, '#track', 0.1, 0);
  await page.mouse.move(left, lane);
  await page.mouse.down();
  await time('drag a range', (round) => page.mouse.move(left + 100 * (round + 1), lane));
  await page.mouse.up();
  await page.keyboard.press('c');
  await time('switch to bottom-up and back', pressing('b'));
  await page.keyboard.press('b');
  await page.click('#sheets [value="spans"]');
  await page.keyboard.press('f');
  await time('filter, with the table of spans', nextIsolate);
  await page.keyboard.press('c');
  await page.click('#sheets [value=""]');
  await page.keyboard.press('/');
  await time('search', pressing('1', 'Backspace'));
  await open(page, deep);
  await time('end to end of 4,000 frames', pressing('End', 'Home'));
}

for (const browser of BROWSERS.filter((name) => named.length === 0 || named.includes(name))) {
  console.log(`\n${browser}`);
  await withPage(measure, browser);
}
