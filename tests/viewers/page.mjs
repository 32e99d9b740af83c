// Opens isoprof's own page, and reads it as a user does.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isoprof, program } from './isoprof.mjs';

/** @typedef {import('playwright-core').Page} Page */

/**
 * @param {string} folder
 * @param {string} name one of those in page_recordings.cc
 */
export function madeUp(folder, name) {
  const recording = join(folder, `${name}.isoprof`);
  execFileSync(program('page_recordings'), [name, recording]);
  return recording;
}

/** @param {string} recording */
export function pageOf(recording) {
  isoprof('export', recording, '-o', `${recording}.html`);
  return `${recording}.html`;
}

/**
 * Waits until what was asked for is painted.
 * @param {Page} page
 */
export async function settle(page) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
}

/**
 * @param {Page} page
 * @param {string} path
 * @param {string} hash the view to open it with
 */
export async function open(page, path, hash = '') {
  // Else a change of the hash alone would load nothing.
  await page.goto('about:blank');
  await page.goto(pathToFileURL(path).href + hash);
  await page.waitForSelector('body:not([data-state="loading"])', { state: 'attached' });
  await settle(page);
}

/**
 * @param {Page} page
 * @param {string[]} keys
 */
export async function press(page, ...keys) {
  await settle(page);
  for (const key of keys) await page.keyboard.press(key);
  await settle(page);
}

/**
 * @param {Page} page
 * @param {string} selector
 */
export async function textOf(page, selector) {
  await settle(page);
  return page.innerText(selector);
}

/**
 * The table's rows in view: the function, then each number.
 * @param {Page} page
 */
export async function rowsOf(page) {
  await settle(page);
  return page.$$eval('#rows [role="row"]', (rows) =>
    rows.map((row) =>
      [row.querySelector('code'), ...row.querySelectorAll('span')].map((cell) => cell?.textContent),
    ),
  );
}

/**
 * A point of the flame graph or the timeline.
 * @param {Page} page
 * @param {'#flame' | '#track' | '#ruler'} selector
 * @param {number} share of the width
 * @param {number} row
 * @returns {Promise<[number, number]>}
 */
export function pointOf(page, selector, share, row = 0) {
  return page.$eval(
    selector,
    (element, [across, down]) => {
      const { left, top } = element.getBoundingClientRect();
      return /** @type {[number, number]} */ ([
        left + across * element.clientWidth,
        top + down * 18 + 9,
      ]);
    },
    [share, row],
  );
}
