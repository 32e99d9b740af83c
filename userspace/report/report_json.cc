#include "profile/bounds.h"
#include "profile/memory.h"
#include "profile/summary.h"
#include "report/json_keys.h"
#include "report/report.h"
#include "report/spans_json.h"
#include "report/tree_text.h"
#include "report/waker_rows.h"

namespace isoprof {
namespace {

void WriteTagTimes(JsonWriter& json, const WeightWriter& weights,
                   const std::vector<TagTime>& tags) {
  json.BeginObject();
  for (const TagTime& tag : tags) weights.AddUnder(tag.name, tag.time_ns);
  json.EndObject();
}

void WriteRow(JsonWriter& json, const SummaryRow& row, GroupBy by, const Profile& profile) {
  const Measure& measure = profile.info().measure;
  const WeightWriter weights(json, measure);
  BeginRow(json, measure, row.name, row.cost);
  if (HasLiveBytes(profile))
    json.Member("live_self", row.live.self).Member("live_total", row.live.total);
  if (by == GroupBy::kLine) AddIfKnown(json, "function", row.code.function);
  if (by == GroupBy::kLine || by == GroupBy::kFunction) AddCode(json, row.code);
  if (by == GroupBy::kModule) {
    AddIfKnown(json, "module", row.code.module);
    AddIfKnown(json, "file", row.code.file);
  }
  AddIfKnown(json, "pid", row.pid);
  AddIfKnown(json, "tid", row.tid);
  AddIfKnown(json, "process", row.process);
  AddIfKnown(json, "title", row.title);
  if (row.idle) json.Member("idle", true);
  if (by == GroupBy::kIsolate) {
    const IsolateTimes& times = row.isolate;
    if (measure.is_time()) {
      AddSeconds(json, "running_s", times.running_ns);
      AddSeconds(json, "gc_s", times.gc_ns);
      AddSeconds(json, "blocked_s", times.blocked_ns);
      AddSeconds(json, "waiting_s", times.waiting_ns);
      AddSeconds(json, "idle_s", times.idle_ns);
    }
    WriteTagTimes(json.Key("vm_tags"), weights, times.vm_tags);
    WriteTagTimes(json.Key("user_tags"), weights, times.user_tags);
  } else if (profile.info().mode == Mode::kWall) {
    for (size_t state = 0; state < kActivities; ++state)
      AddSeconds(json, std::string(kActivityNames[state]) + "_s", row.states[state].self);
  }
  json.EndObject();
}

// The list is flat, since JSON readers recurse, and a tree may be thousands deep.
void WriteTree(JsonWriter& json, const Measure& measure, const std::vector<TreeRow>& tree) {
  json.BeginList(JsonWriter::Layout::kLineEach);
  for (const TreeRow& call : tree) {
    BeginRow(json, measure, call.code.function, call.cost);
    json.Key("parent");
    call.parent == kNoParent ? json.Null() : json.Value(call.parent);
    AddCode(json, call.code);
    json.EndObject();
  }
  json.EndList();
}

void WriteTallies(JsonWriter& json, const std::map<std::string, uint64_t>& tallies) {
  json.BeginObject();
  for (const auto& [name, count] : tallies) json.Member(name, count);
  json.EndObject();
}

void AddFrameCounts(JsonWriter& json, const FrameCounts& counts) {
  json.Member("frames", counts.frames).Member("named_frames", counts.named);
  json.Key("unnamed_frames").BeginList();
  for (const UnnamedFrames& place : counts.unnamed) {
    json.BeginObject().Member("in", place.where).Member("frames", place.frames);
    json.Member("why", place.why).EndObject();
  }
  json.EndList();
}

void AddMemory(JsonWriter& json, const Profile& profile, const MemoryFacts& memory) {
  if (memory.live) {
    json.Member("live", memory.live->at_end).Member("live_peak", memory.live->at_peak);
    json.Member("live_peak_at_ns", memory.live->peak_ns - profile.origin_ns());
  }
  if (!memory.resident.is_known()) return;
  json.Member("resident_change", memory.resident.at_end());
  json.Member("resident_peak_change", memory.resident.at_peak());
  json.Member("resident_agrees", memory.disagreement.empty());
}

void AddRun(JsonWriter& json, const Profile& profile, const MemoryFacts& memory) {
  const RunInfo& info = profile.info();
  const ProfileTotals& totals = profile.totals();
  json.Member("command", info.command);
  json.Member("backend", info.backend);
  json.Member("mode", info.mode == Mode::kWall ? "wall" : "cpu");
  const WeightWriter weights(json, info.measure);
  weights.AddMeasure();
  weights.AddRate(info);
  weights.AddDuration("duration", info.end_ns - info.start_ns);
  weights.Add("sampled", totals.weight);
  AddMemory(json, profile, memory);
  json.Member("samples", totals.samples);
  json.Member("lost", totals.lost);
  json.Member("truncated", totals.truncated);
  json.Member("named", totals.named);
  AddFrameCounts(json, totals.frames);
  json.Member("events", totals.events);
  WriteTallies(json.Key("tallies"), profile.tallies());
  if (profile.filter().Narrows())
    WriteTallies(json.Key("unfiltered_tallies"), profile.unfiltered_tallies());
  std::vector<std::string> notes = profile.notes();
  if (!memory.disagreement.empty()) notes.insert(notes.begin(), memory.disagreement);
  json.Key("notes").List(notes);
}

Status AddRows(JsonWriter& json, const Profile& profile, const ReportRequest& request) {
  constexpr size_t kDefaultStallRows = 100;
  const size_t limit = request.limit.value_or(request.stalls ? kDefaultStallRows : 0);
  json.Member("by", request.slowest  ? "slowest"
                    : request.stalls ? "stalls"
                                     : GroupByName(request.by));
  if (request.slowest) return AddSlowestRows(json, profile, *request.slowest);
  if (request.stalls) return AddStallRows(json, profile, limit);
  if (request.by == GroupBy::kSpan) return AddSpanRows(json, profile, limit);
  if (request.by == GroupBy::kWaker) return AddWakerRows(json, profile, limit);
  ISOPROF_ASSIGN(auto rows, Summarize(profile, request.by, request.sort));
  KeepFirst(rows, limit);
  json.Key("rows").BeginList(JsonWriter::Layout::kLineEach);
  for (const SummaryRow& row : rows) WriteRow(json, row, request.by, profile);
  json.EndList();
  return {};
}

}  // namespace

Result<std::string> JsonReport(const Profile& profile, const ReportRequest& request) {
  ISOPROF_TRY(CheckRequest(profile.info(), request));
  ISOPROF_ASSIGN(const MemoryFacts memory, SummarizeMemory(profile));
  std::string text;
  JsonWriter json(text, JsonWriter::Style::kSpaced);
  json.BeginObject(JsonWriter::Layout::kLineEach);
  AddRun(json, profile, memory);
  ISOPROF_TRY(AddRows(json, profile, request));
  if (request.HasTree()) {
    ISOPROF_ASSIGN(const auto tree, TreeOfRequest(profile, request, Recursion::kExact));
    if (request.callers)
      json.Member("callers", true).Member("tree_truncated", tree.size() >= kMostCallerRows);
    WriteTree(json.Key("tree"), profile.info().measure,
              HeaviestCalls(tree, request.limit.value_or(0)));
  }
  json.EndObject();
  text += '\n';
  return text;
}

}  // namespace isoprof
