// Times the page on a million samples; tests/benchmarks/page runs it. A step's time runs from its
// input until the next frame is painted, and includes the driver's own, which the first row shows.
import { statSync } from 'node:fs';
import { withPage } from './browser.mjs';
import { madeUp, open, pageOf, pointOf, settle } from './page.mjs';

const ROUNDS = 9;
const folder = process.argv[2];
const [large, deep] = [pageOf(madeUp(folder, 'large')), pageOf(madeUp(folder, 'deep'))];
console.log(`page: ${(statSync(large).size / 2 ** 20).toFixed(1)} MB`);

await withPage(async (page) => {
  /** @type {(name: string, step: (round: number) => unknown) => Promise<void>} */
  const time = async (name, step) => {
    const times = [];
    for (let round = 0; round < ROUNDS; ++round) {
      const start = performance.now();
      await step(round);
      await settle(page);
      times.push(Math.round(performance.now() - start));
    }
    times.sort((a, b) => a - b);
    console.log(`${name}: ${times[ROUNDS >> 1]} ms (${times[0]} to ${times[ROUNDS - 1]})`);
  };
  /** @param {string[]} keys pressed in turn, one a round */
  const pressing =
    (...keys) =>
    (/** @type {number} */ round) =>
      page.keyboard.press(keys[round % keys.length]);

  await open(page, large);
  await time('a key that does nothing', pressing('q'));
  await time('load', () => open(page, large));
  const [x, y] = await pointOf(page, '#flame', 0.05, 2);
  await time('hover', (round) => page.mouse.move(x + 40 * round, y));
  await time('zoom', (round) => page.mouse.click(x, y - 36 * (round % 2)));
  await time('switch to bottom-up and back', pressing('b'));
  await page.keyboard.press('b');
  await page.keyboard.press('f');
  await time('filter', pressing('ArrowDown', 'ArrowUp'));
  const [left, lane] = await pointOf(page, '#track', 0.1, 1);
  await page.mouse.move(left, lane);
  await page.mouse.down();
  await time('drag a range', (round) => page.mouse.move(left + 100 * (round + 1), lane));
  await page.mouse.up();
  await page.keyboard.press('/');
  await time('search', pressing('1', 'Backspace'));
  await open(page, deep);
  await time('end to end of 4,000 frames', pressing('End', 'Home'));
});
