// Runs SQL on a trace with Perfetto's trace processor: the web worker of its UI, hosted in Node.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { runInNewContext } from 'node:vm';
import protobuf from 'protobufjs';
import { setting } from './isoprof.mjs';

/** @typedef {(sql: string) => any[][]} Query gives rows of cells */

// The parts of trace_processor.proto that are needed.
const Stream = protobuf
  .parse(
    `syntax = "proto3";
    message Stream { repeated Call calls = 1; }
    message Call {
      int32 method = 2; bytes trace = 101; Query query = 103;
      Result appended = 201; Result result = 203;
    }
    message Query { string sql = 1; }
    message Result { string error = 2; repeated Batch batches = 3; }
    message Batch { string texts = 5; }`,
  )
  .root.lookupType('Stream');
const METHODS = { append: 1, finalize: 2, query: 3 };

/** @returns {Promise<(request: object) => any[]>} a function that gives the replies to a call */
async function startEngine() {
  const dist = setting('ISOPROF_PERFETTO_DIR');
  const folder = join(dist, readdirSync(dist).find((name) => name.startsWith('v')) ?? '');
  /** @type {any} */
  const scope = {
    ...{ TextDecoder, Uint8Array, crypto, performance, setTimeout },
    console: { log() {}, warn() {} },
    importScripts() {},
    location: { href: '' },
    XMLHttpRequest: class {
      response = readFileSync(join(folder, 'trace_processor.wasm'));
      open() {}
      send() {}
    },
  };
  scope.self = scope;
  runInNewContext(readFileSync(join(folder, 'engine_bundle.js'), 'utf8'), scope);
  await setImmediate(); // the worker gets ready in a promise

  /** @type {Uint8Array[]} */
  const received = [];
  /** @type {any} */
  const enginePort = { postMessage: (/** @type {Uint8Array} */ data) => received.push(data) };
  scope.onmessage({ data: { enginePort } });
  return (request) => {
    enginePort.onmessage({ data: Stream.encode({ calls: [request] }).finish() });
    const { calls } = /** @type {any} */ (Stream.decode(Buffer.concat(received.splice(0))));
    for (const { appended, result } of calls) {
      if (appended?.error || result?.error) throw new Error(appended?.error || result.error);
    }
    return calls;
  };
}

/**
 * @param {string} path
 * @returns {Promise<Query>} for SQL that selects one column: `json_array(CELL...)`
 */
export async function loadInPerfetto(path) {
  const call = await startEngine();
  call({ method: METHODS.append, trace: readFileSync(path) });
  call({ method: METHODS.finalize });
  return (sql) =>
    call({ method: METHODS.query, query: { sql } })
      .flatMap(({ result }) => result.batches)
      .flatMap(({ texts }) => texts.split('\0').slice(0, -1))
      .map((row) => JSON.parse(row));
}

/**
 * Every sample. Its weight is the step that it made its CPU's counter take.
 * @param {Query} query
 * @returns {(import('./totals.mjs').Weighted & {track: string})[]}
 */
export function samplesOf(query) {
  const callsites = new Map(
    query(`select json_array(c.id, parent_id, name)
      from stack_profile_callsite c join stack_profile_frame f on f.id = frame_id`).map(
      ([id, ...rest]) => [id, rest],
    ),
  );
  /** @type {(id: number | null) => string[]} */
  const stackOf = (id) => {
    const callsite = callsites.get(id);
    return callsite ? [callsite[1], ...stackOf(callsite[0])] : [];
  };
  const weights = query(`select json_array(
      value - lag(value, 1, 0) over (partition by track_id order by c.id))
    from counter c join perf_counter_track t on t.id = track_id order by c.id`);
  return query(`select json_array(callsite_id, name)
    from perf_sample s join thread using (utid) order by s.id`).map(([callsite, track], i) => ({
    stack: stackOf(callsite),
    weight: weights[i][0],
    track,
  }));
}
