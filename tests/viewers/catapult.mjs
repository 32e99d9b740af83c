// Loads a trace in Catapult, the viewer of chrome://tracing.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { withPage } from './browser.mjs';
import { setting } from './isoprof.mjs';

/**
 * Runs in the page. Catapult has no type declarations.
 * @param {string} text
 * @returns {import('./view.mjs').View}
 */
function importTrace(text) {
  const { tr } = /** @type {any} */ (globalThis);
  const model = new tr.Model();
  new tr.importer.Import(model).importTraces([text]);

  /** @type {Map<any, import('./view.mjs').Track>} */
  const tracks = new Map();
  for (const thread of model.getAllThreads()) {
    const spans = thread.sliceGroup.slices.map((/** @type {any} */ slice) => slice.title);
    tracks.set(thread, { pid: thread.parent.pid, name: thread.name, samples: [], spans });
  }
  for (const sample of model.samples) {
    const stack = [];
    for (let node = sample.leafNode; node; node = node.parentNode) stack.push(node.functionName);
    tracks.get(sample.thread)?.samples.push({ stack, time_us: sample.start * 1000 });
  }
  const warnings = model.importWarnings.map((/** @type {any} */ w) => `${w.type}: ${w.message}`);
  return { tracks: [...tracks.values()], warnings, arrows: model.flowEvents.length };
}

/** @param {string} path */
export function loadInCatapult(path) {
  const folder = setting('ISOPROF_CATAPULT_DIR');
  // The viewer is an HTML import, which browsers now need the polyfill for.
  const index = `<!doctype html><script src="webcomponents.min.js"></script>
    <link rel="import" href="trace_viewer_full.html">`;
  return withPage(async (page) => {
    // The page is served from here, so no request leaves the browser.
    await page.route('**/*', (route) => {
      const name = new URL(route.request().url()).pathname.slice(1);
      if (name === '') return route.fulfill({ contentType: 'text/html', body: index });
      if (!index.includes(`"${name}"`)) return route.abort();
      return route.fulfill({ path: join(folder, name) });
    });
    await page.goto('http://127.0.0.1/');
    await page.waitForFunction('globalThis.tr?.e?.importer?.TraceEventImporter !== undefined');
    return page.evaluate(importTrace, readFileSync(path, 'utf8'));
  });
}
