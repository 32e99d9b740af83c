// Runs the isoprof that is under test.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * @typedef {object} Report
 * @property {number} samples
 * @property {number} lost
 * @property {number} sampled_s
 * @property {{name: string, self_s: number, parent: number | null}[]} tree
 * @property {{name: string, self_s: number, total_s: number, samples: number}[]} rows
 */

/** @param {string} name an environment variable that tests/viewers/run sets */
export function setting(name) {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; start the tests with tests/viewers/run`);
  return value;
}

/** @param {string} name */
export function program(name) {
  return join(setting('ISOPROF_BIN_DIR'), name);
}

/** @param {string[]} args */
export function isoprof(...args) {
  return execFileSync(program('isoprof'), args, { encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 });
}

/**
 * Records a command into `folder`, as a Chrome trace and as a recording.
 * @param {string} folder
 * @param {string[]} command
 * @returns {{trace: string, recording: string, report: Report}}
 */
export function record(folder, command) {
  const trace = join(folder, 'trace.json');
  const recording = join(folder, 'profile.isoprof');
  isoprof('record', '-o', trace, '-o', recording, '--', ...command);
  return { trace, recording, report: reportOf(recording) };
}

/**
 * @param {string} recording
 * @param {string[]} options
 * @returns {Report}
 */
export function reportOf(recording, ...options) {
  return JSON.parse(isoprof('report', recording, '--json', '--tree', ...options));
}

/**
 * Writes a recording of made_up_recording.cc into `folder`, and returns its path.
 * @param {string} folder
 * @param {'timeline' | 'hostile' | 'wall' | 'fleet'} kind
 */
export function madeUp(folder, kind) {
  const recording = join(folder, `${kind}.isoprof`);
  writeFileSync(recording, execFileSync(program('made_up_recording'), [kind]));
  return recording;
}

/**
 * Exports a recording beside itself, and returns the export's path.
 * @param {string} recording
 * @param {string} extension
 */
export function exported(recording, extension) {
  isoprof('export', recording, '-o', recording + extension);
  return recording + extension;
}
