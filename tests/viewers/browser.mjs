// Runs a function in a headless browser that has no GPU, and can reach nothing but loopback.
import { execFileSync } from 'node:child_process';
import { chromium, firefox } from 'playwright-core';

/** @param {string} name */
const pathOf = (name) => execFileSync('which', [name], { encoding: 'utf8' }).trim();

const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      executablePath: pathOf(process.env.ISOPROF_CHROMIUM ?? 'chromium'),
      args: [
        '--disable-gpu',
        '--disable-quic',
        '--disable-background-networking',
        '--disable-component-update',
        '--disable-sync',
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
      ],
    }),
  // This channel drives an unpatched Firefox, over WebDriver BiDi.
  firefox: () =>
    firefox.launch({
      channel: 'moz-firefox',
      executablePath: pathOf(process.env.ISOPROF_FIREFOX ?? 'firefox-esr'),
      firefoxUserPrefs: {
        'network.dns.disabled': true,
        'network.connectivity-service.enabled': false,
        'network.captive-portal-service.enabled': false,
        'gfx.webrender.software': true,
      },
    }),
};

/** @typedef {keyof typeof LAUNCHERS} Browser */
export const BROWSERS = /** @type {Browser[]} */ (Object.keys(LAUNCHERS));

/**
 * @template T
 * @param {(page: import('playwright-core').Page) => Promise<T>} use
 * @param {Browser} name
 * @returns {Promise<T>}
 */
export async function withPage(use, name = 'chromium') {
  const browser = await LAUNCHERS[name]();
  try {
    const page = await browser.newPage({ viewport: { width: 1400, height: 800 } });
    page.setDefaultTimeout(120_000);
    return await use(page);
  } finally {
    await browser.close();
  }
}
