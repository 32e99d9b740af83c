// Opens a file in speedscope, and has it save what it understood in its own format.
import { readFileSync } from 'node:fs';

/** @type {Record<string, number>} */
const NANOSECONDS = { nanoseconds: 1, microseconds: 1e3, none: 1e3 }; // folded files name no unit

/**
 * @param {import('playwright-core').Page} page
 * @param {string} path
 * @returns {Promise<import('./totals.mjs').Weighted[]>}
 */
export async function loadInSpeedscope(page, path) {
  await page.goto(new URL('node_modules/speedscope/dist/release/index.html', import.meta.url).href);
  await page.setInputFiles('#file', path);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByText('Export').click(),
  ]);
  const saved = JSON.parse(readFileSync(await download.path(), 'utf8'));

  const stacks = [];
  for (const { unit, events } of saved.profiles) {
    /** @type {string[]} */
    let stack = [];
    let since = 0;
    for (const { type, frame, at } of events) {
      if (stack.length > 0) stacks.push({ stack, weight: (at - since) * NANOSECONDS[unit] });
      stack = type === 'O' ? [saved.shared.frames[frame].name, ...stack] : stack.slice(1);
      since = at;
    }
  }
  return stacks;
}
