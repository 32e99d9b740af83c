// Runs a function in a headless Chromium that can reach nothing but loopback.
import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

/**
 * @template T
 * @param {(page: import('playwright-core').Page) => Promise<T>} use
 * @returns {Promise<T>}
 */
export async function withPage(use) {
  const name = process.env.ISOPROF_CHROMIUM ?? 'chromium';
  const browser = await chromium.launch({
    executablePath: execFileSync('which', [name], { encoding: 'utf8' }).trim(),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1400, height: 800 } });
    page.setDefaultTimeout(120_000);
    return await use(page);
  } finally {
    await browser.close();
  }
}
