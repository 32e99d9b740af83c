// Drives the Performance panel of Chrome DevTools.

/** @typedef {import('playwright-core').Page} Page */

const TITLE_HEIGHT = 17;

/** @param {Page} page */
export function chartOf(page) {
  return page.locator('.timeline-flamechart canvas.flame-chart-canvas:visible').last();
}

/**
 * @param {Page} page
 * @param {string} trace
 */
export async function openInPanel(page, trace) {
  await page.goto('devtools://devtools/bundled/devtools_app.html?panel=timeline');
  await page.locator('input[type=file]').first().setInputFiles(trace);
  // A first load opens a dialog and a sidebar over the chart.
  await page.locator('devtools-shortcut-dialog').getByRole('button', { name: 'Close' }).click();
  await page.getByRole('button', { name: 'Hide sidebar' }).click();
}

/**
 * Unfolds and selects a process or a track. They are drawn on a canvas, and start out folded.
 * @param {Page} page
 * @param {number} row counting from 1, with only folded tracks above it
 */
export async function clickTitle(page, row) {
  await chartOf(page).click({ position: { x: 30, y: (row + 0.5) * TITLE_HEIGHT } });
  await page.waitForTimeout(500);
}
