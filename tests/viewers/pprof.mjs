// Runs `go tool pprof`, and reads its reports.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { setting } from './isoprof.mjs';

/**
 * Fails if pprof has anything to warn of. The first run compiles it.
 * @param {string} path
 * @param {string[]} options
 */
export function pprof(path, ...options) {
  const env = { ...process.env, GOPROXY: 'off', GOTOOLCHAIN: 'local', CGO_ENABLED: '0' };
  const go = join(setting('ISOPROF_GO_ROOT'), 'bin/go');
  const run = spawnSync(go, ['tool', 'pprof', ...options, path], { encoding: 'utf8', env });
  // Some made-up recordings have no modules.
  const warnings = run.stderr.replace('Main binary filename not available.\n', '');
  assert.deepEqual([run.status, warnings], [0, '']);
  return run.stdout;
}

/**
 * pprof's table of functions, in nanoseconds unless the options choose otherwise.
 * @param {string} path
 * @param {string[]} options
 * @returns {import('./totals.mjs').Totals}
 */
export function topOf(path, ...options) {
  const table = pprof(path, '-top', '-unit=ns', '-nodefraction=0', ...options);
  const rows = table.matchAll(
    /^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*?)( \((partial-)?inline\))?$/gm,
  );
  return new Map([...rows].map(([, self, total, name]) => [name, { self: +self, total: +total }]));
}

/**
 * Nanoseconds by the values of one label.
 * @param {string} path
 * @param {string} label
 */
export function timesByLabel(path, label) {
  const table = pprof(path, '-tags', '-unit=ns', `-tagshow=^${label}$`);
  const rows = table.matchAll(/^ *([\d.]+)ns \(.*?%\): (.*)$/gm);
  return new Map([...rows].map(([, time, value]) => [value, +time]));
}
