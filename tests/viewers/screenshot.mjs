// usage: node screenshot.mjs TRACE PNG
// Takes a picture of a trace in the Performance panel of Chrome DevTools.
import { withPage } from './browser.mjs';

const [trace, picture] = process.argv.slice(2);
if (!picture) {
  console.error('usage: node screenshot.mjs TRACE PNG');
  process.exit(2);
}

const HEADER_HEIGHT = 17;
const OVERVIEW_Y = 85;
const ZOOM_FROM_X = 355;
const ZOOM_TO_X = 385;

await withPage(async (page) => {
  await page.goto('devtools://devtools/bundled/devtools_app.html?panel=timeline');
  await page.locator('input[type=file]').first().setInputFiles(trace);

  // A first load opens a dialog and a sidebar over the chart.
  await page.locator('devtools-shortcut-dialog').getByRole('button', { name: 'Close' }).click();
  await page.getByRole('button', { name: 'Hide sidebar' }).click();

  // Tracks are drawn on a canvas, and start out folded: a process, and its threads inside it.
  const chart = page.locator('.timeline-flamechart canvas.flame-chart-canvas:visible').last();
  for (const row of [1, 2]) {
    await chart.click({ position: { x: 30, y: (row + 0.5) * HEADER_HEIGHT } });
    await page.waitForTimeout(500);
  }
  await page.getByRole('tab', { name: 'Bottom-up' }).click();

  // Unfolding scrolls the chart. Then zoom in on a part, so that short calls show their names.
  await chart.hover();
  await page.keyboard.down('Shift');
  await page.mouse.wheel(0, -1000);
  await page.keyboard.up('Shift');
  await page.mouse.move(ZOOM_FROM_X, OVERVIEW_Y);
  await page.mouse.down();
  await page.mouse.move(ZOOM_TO_X, OVERVIEW_Y, { steps: 5 });
  await page.mouse.up();
  await page.mouse.move(1000, 40);
  await page.waitForTimeout(2500);
  await page.screenshot({ path: picture });
});
