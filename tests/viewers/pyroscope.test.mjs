// isoprof-pyroscope against a stand-in on loopback, beside Pyroscope's own client for Node.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { after, beforeEach, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { exported, isoprof, madeUp } from './isoprof.mjs';
import { pprof, timesByLabel } from './pprof.mjs';

const here = fileURLToPath(new URL('.', import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'isoprof-viewers-'));
const spool = join(folder, 'spool');
const recording = madeUp(folder, 'fleet');
const files = ['100ms', '200ms', '1s'].map((to) => {
  const path = join(folder, `${to} of it.pb.gz`);
  isoprof('export', recording, '--fleet-labels', '--to', to, '-o', path);
  return path;
});

/** @type {{method?: string, url: URL, headers: import('node:http').IncomingHttpHeaders, body: Buffer}[]} */
let requests = [];
/** @type {[number, string]} */
let answer = [200, ''];
let onRequest = () => {};
const server = createServer(async (request, response) => {
  const { method, headers } = request;
  const url = new URL(request.url ?? '', 'http://127.0.0.1');
  requests.push({ method, url, headers, body: await buffer(request) });
  onRequest();
  response.writeHead(answer[0]).end(answer[1]);
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
const address = `http://127.0.0.1:${port}`;

beforeEach(() => {
  [requests, answer, onRequest] = [[], [200, ''], () => {}];
  rmSync(spool, { recursive: true, force: true });
});
after(() => {
  server.close();
  rmSync(folder, { recursive: true });
});

/**
 * @param {string[]} command
 * @param {Record<string, string>} variables
 * @returns {Promise<{failed: boolean, said: string}>}
 */
function run([program, ...words], variables = {}) {
  const env = { PATH: process.env.PATH, PYROSCOPE_URL: address, PYROSCOPE_SPOOL: spool, ...variables };
  return new Promise((resolve) => {
    execFile(program, words, { env, cwd: here }, (error, _, said) => resolve({ failed: !!error, said }));
  });
}

/**
 * @param {string} path
 * @param {Record<string, string>} variables
 */
function send(path, variables = {}) {
  return run([join(here, '../../service/isoprof-pyroscope'), path], variables);
}

/** The files that have come since the last call, by their places in `files`. */
function sent() {
  return requests.splice(0).map(({ body }) => files.findIndex((path) => body.equals(readFileSync(path))));
}

it("the request has the form of the real client's", async () => {
  const client = `import P from '@pyroscope/nodejs';
    P.init({ serverAddress: '${address}', appName: 'shop', tags: { host: 'web-1' },
             basicAuthUser: 'id', basicAuthPassword: 'token', tenantID: 'team' });
    P.startWallProfiling();
    for (const end = Date.now() + 300; Date.now() < end; );
    await P.stopWallProfiling();`;
  assert.equal((await run([process.execPath, '--input-type=module', '-e', client])).failed, false);
  const config = join(folder, 'credentials');
  writeFileSync(config, 'user = "id:token"\r\nheader = "X-Scope-OrgID: team"\r\n');
  const names = { PYROSCOPE_SERVICE_NAME: 'shop', PYROSCOPE_HOST_LABEL: 'web-1', PYROSCOPE_CURL_CONFIG: config };
  assert.deepEqual(await send(files[2], names), { failed: false, said: '' });

  const [theirs, ours] = requests;
  const [their, our] = requests.map(({ method, url, headers, body }) => ({
    method,
    path: url.pathname,
    // The server ignores it for pprof.
    keys: [...url.searchParams.keys()].filter((key) => key !== 'sampleRate').sort(),
    format: url.searchParams.get('format'),
    digits: ['from', 'until'].map((key) => url.searchParams.get(key)?.replace(/\d/g, '9')),
    headers: ['content-type', 'content-encoding', 'authorization', 'x-scope-orgid'].map((key) => headers[key]),
    gzip: body.subarray(0, 2),
  }));
  assert.deepEqual(our, their);
  assert.match(theirs.url.searchParams.get('name') ?? '', /^shop\{(.*,)?host=web-1[,}]/);
  assert.equal(ours.url.searchParams.get('name'), 'shop{host=web-1}');
  assert.deepEqual(ours.body, readFileSync(files[2]));
});

it('the labels are few, whatever the processes, threads and tags', () => {
  const keys = [...pprof(files[2], '-tags').matchAll(/^ *(\w+): Total/gm)].map(([, key]) => key);
  assert.deepEqual(keys.sort(), ['container', 'isolate', 'service', 'state']);
  assert.deepEqual([...timesByLabel(files[2], 'service')], [['shop', 150e6]]);
  assert.deepEqual([...timesByLabel(files[2], 'container')], [['cccccccccccc', 150e6]]);
  assert.deepEqual([...timesByLabel(files[2], 'isolate')], [['worker N', 200e6], ['job N', 100e6]]);
});

it('a file with other labels, or a URL with credentials, is not sent', async () => {
  assert.match((await send(exported(recording, '.pprof'))).said, /grow without bound/);
  assert.match((await send(recording)).said, /is no pprof file/);
  const url = `http://id:token@127.0.0.1:${port}`;
  assert.match((await send(files[0], { PYROSCOPE_URL: url })).said, /PYROSCOPE_CURL_CONFIG/);
  assert.deepEqual(requests, []);
});

it('odd names stay one label, and no command line has the credentials', async () => {
  const config = join(folder, 'credentials');
  writeFileSync(config, 'header = "Authorization: Bearer s3cr3t"\n');
  /** @param {number | string} pid @returns {string[]} */
  const linesUnder = (pid) =>
    (readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? []).flatMap((child) => [
      readFileSync(`/proc/${child}/cmdline`, 'utf8'),
      ...linesUnder(child),
    ]);
  let lines = '';
  onRequest = () => {
    lines = linesUnder(process.pid).join('\n');
  };
  await send(files[0], {
    PYROSCOPE_URL: `${address}/\r`,
    PYROSCOPE_SERVICE_NAME: ' a&b{c=d,e} ',
    PYROSCOPE_HOST_LABEL: 'h',
    PYROSCOPE_CURL_CONFIG: config,
  });
  assert.equal(requests[0].url.searchParams.get('name'), 'a_b_c_d_e_{host=h}');
  assert.equal(requests[0].headers.authorization, 'Bearer s3cr3t');
  assert.match(lines, /curl/);
  assert.doesNotMatch(lines, /s3cr3t/);
});

it('files that failed are sent the next time, and once', async () => {
  answer = [422, '{"code":"unknown","message":"pushing failed: unavailable"}'];
  assert.equal((await send(files[0])).failed, true);
  answer = [429, ''];
  assert.match((await send(files[1])).said, /will try again/);
  sent();
  answer = [200, ''];
  assert.equal((await send(files[2])).failed, false);
  assert.deepEqual(sent().sort(), [0, 1, 2]);
  await send(files[0]);
  assert.deepEqual(sent(), [0]);
});

it('a file that is refused for good, or an hour old, is given up', async () => {
  answer = [422, '{"code":"invalid_argument","message":"too many samples"}'];
  assert.match((await send(files[0])).said, /refuses a file for good.*too many samples/);
  answer = [503, ''];
  await send(files[1]);
  const waiting = readdirSync(spool, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.gz'));
  assert.equal(waiting.length, 1);
  utimesSync(join(spool, waiting[0]), 0, Date.now() / 1000 - 3700);
  sent();
  answer = [200, ''];
  assert.match((await send(files[2])).said, /gave up on 1 file/);
  assert.deepEqual(sent(), [2]);
});
