// Takes a picture of a trace in the Performance panel of Chrome DevTools.
import { parseArgs } from 'node:util';
import { withPage } from './browser.mjs';
import { chartOf, clickTitle, openInPanel } from './panel.mjs';

const USAGE = `usage: node screenshot.mjs TRACE PNG [OPTION...]
  --tracks 1,2       the tracks of the first process to unfold
  --from 0.2 --to 1  zoom in between these shares of the time
  --height 800       of the window
  --find REGEX       dim the spans and frames that do not match
  --chart-only       leave out the Bottom-up table`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    tracks: { type: 'string' },
    from: { type: 'string' },
    to: { type: 'string' },
    height: { type: 'string' },
    find: { type: 'string' },
    'chart-only': { type: 'boolean' },
  },
});
const { tracks = '1', from = '0.25', to = '0.28', height = '800' } = values;
const [trace, picture] = positionals;
if (!picture) {
  console.error(USAGE);
  process.exit(2);
}

const WIDTH = 1400;
const OVERVIEW_Y = 85;

await withPage(async (page) => {
  await page.setViewportSize({ width: WIDTH, height: Number(height) });
  await openInPanel(page, trace);
  await clickTitle(page, 1);
  // The last first, so that the others stay where they are.
  for (const track of tracks.split(',').reverse()) {
    await clickTitle(page, 1 + Number(track));
    // Unfolding may scroll the chart.
    await chartOf(page).hover();
    await page.keyboard.down('Shift');
    await page.mouse.wheel(0, -5000);
    await page.keyboard.up('Shift');
    await page.waitForTimeout(500);
  }
  await page.getByRole('tab', { name: 'Bottom-up' }).click();

  await page.mouse.move(Number(from) * WIDTH, OVERVIEW_Y);
  await page.mouse.down();
  await page.mouse.move(Number(to) * WIDTH, OVERVIEW_Y, { steps: 5 });
  await page.mouse.up();
  if (values.find) {
    await page.keyboard.press('Control+f');
    await page.locator('.search-bar:visible').getByRole('button', { name: /regular expression/i }).click();
    await page.locator('#search-input-field:visible').fill(values.find);
    // The first match gets a tooltip, until the mouse has been over the chart.
    await page.waitForTimeout(1500);
    await chartOf(page).hover();
  }
  await page.mouse.move(1000, 40);
  await page.waitForTimeout(2500);
  const chart = values['chart-only'] ? await chartOf(page).boundingBox() : null;
  const clip = chart ? { x: 0, y: 0, width: WIDTH, height: chart.y + chart.height } : undefined;
  await page.screenshot({ path: picture, clip });
});
