// Loads a trace in the engine behind the Performance panel of Chrome DevTools.
import { readFileSync } from 'node:fs';
import { mock } from 'node:test';

// The engine is browser code, and makes one of these as it loads.
Object.assign(globalThis, { DOMRect: class {} });
const { TraceModel, Handlers, Types } = await import('@paulirish/trace_engine');

/** @typedef {{functionName: string, parent: ProfileNode | null}} ProfileNode */

/**
 * @param {ProfileNode | null} leaf
 * @returns {string[]}
 */
function stackOf(leaf) {
  const names = [];
  for (let node = leaf; node?.parent; node = node.parent) names.push(node.functionName);
  return names;
}

/**
 * @param {string} path
 * @returns {Promise<import('./view.mjs').View & {drawn: Set<string>, seconds: number}>}
 *     `drawn` has the functions of the flame chart, and `seconds` is its width
 */
export async function loadInDevTools(path) {
  // The engine complains to the console, and carries on.
  const complaints = [mock.method(console, 'warn'), mock.method(console, 'error')];
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(JSON.parse(readFileSync(path, 'utf8')).traceEvents);
  const warnings = complaints.flatMap((c) => c.mock.calls.map((call) => call.arguments.join(' ')));
  for (const complaint of complaints) complaint.mock.restore();

  const data = model.parsedTrace()?.data;
  if (!data) throw new Error(`DevTools found no trace in ${path}`);
  /** @type {Set<string>} */
  const drawn = new Set();
  const tracks = Handlers.Threads.threadsInTrace(data).map(({ pid, tid, name, entries }) => {
    /** @type {string[]} */
    const spans = [];
    for (const entry of entries) {
      if (Types.Events.isProfileCall(entry)) drawn.add(entry.callFrame.functionName);
      else if (Types.Events.isComplete(entry)) spans.push(entry.name);
    }
    const profile = data.Samples.profilesInProcess.get(pid)?.get(tid)?.parsedProfile;
    const samples = (profile?.samples ?? []).map((_, i) => ({
      stack: stackOf(profile?.nodeByIndex(i) ?? null),
      time_us: (profile?.timestamps[i] ?? NaN) * 1000,
    }));
    return { pid, name: name ?? '', samples, spans };
  });
  const arrows = data.Flows.flows.filter((ends) => ends.length === 2).length;
  return { tracks, warnings, arrows, drawn, seconds: data.Meta.traceBounds.range / 1e6 };
}
