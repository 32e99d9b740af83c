#include "profile/bounds.h"
#include "profile/summary.h"
#include "report/json_keys.h"
#include "report/report.h"
#include "report/spans_json.h"
#include "report/tree_text.h"

namespace isoprof {
namespace {

void BeginRow(JsonWriter& json, std::string_view name, const Cost& cost) {
  json.BeginObject().Member("name", name);
  AddSeconds(json, "self_s", cost.self_ns);
  AddSeconds(json, "total_s", cost.total_ns);
  json.Member("samples", cost.samples);
}

void WriteTagTimes(JsonWriter& json, const std::vector<TagTime>& tags) {
  json.BeginObject();
  for (const TagTime& tag : tags) AddSeconds(json, tag.name, tag.time_ns);
  json.EndObject();
}

void WriteRow(JsonWriter& json, const SummaryRow& row, GroupBy by, Mode mode) {
  BeginRow(json, row.name, row.cost);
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
    AddSeconds(json, "running_s", times.running_ns);
    AddSeconds(json, "gc_s", times.gc_ns);
    AddSeconds(json, "blocked_s", times.blocked_ns);
    AddSeconds(json, "waiting_s", times.waiting_ns);
    AddSeconds(json, "idle_s", times.idle_ns);
    WriteTagTimes(json.Key("vm_tags"), times.vm_tags);
    WriteTagTimes(json.Key("user_tags"), times.user_tags);
  } else if (mode == Mode::kWall) {
    for (size_t state = 0; state < kActivities; ++state)
      AddSeconds(json, std::string(kActivityNames[state]) + "_s", row.states[state].self_ns);
  }
  json.EndObject();
}

// The list is flat, since JSON readers recurse, and a tree may be thousands deep.
void WriteTree(JsonWriter& json, const std::vector<TreeRow>& tree) {
  json.BeginList(JsonWriter::Layout::kLineEach);
  for (const TreeRow& call : tree) {
    BeginRow(json, call.code.function, call.cost);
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
  json.Key("unnamed").BeginList();
  for (const UnnamedFrames& place : counts.unnamed) {
    json.BeginObject().Member("in", place.where).Member("frames", place.frames);
    json.Member("why", place.why).EndObject();
  }
  json.EndList();
}

void AddRun(JsonWriter& json, const Profile& profile) {
  const RunInfo& info = profile.info();
  const ProfileTotals& totals = profile.totals();
  json.Member("command", info.command);
  json.Member("backend", info.backend);
  json.Member("mode", info.mode == Mode::kWall ? "wall" : "cpu");
  json.Member("rate_hz", info.rate_hz);
  AddSeconds(json, "duration_s", info.end_ns - info.start_ns);
  AddSeconds(json, "sampled_s", totals.weight_ns);
  json.Member("samples", totals.samples);
  json.Member("lost", totals.lost);
  json.Member("truncated", totals.truncated);
  json.Member("named", totals.named);
  AddFrameCounts(json, totals.frames);
  json.Member("events", totals.events);
  WriteTallies(json.Key("tallies"), profile.tallies());
  if (profile.filter().Narrows())
    WriteTallies(json.Key("unfiltered_tallies"), profile.unfiltered_tallies());
  json.Key("notes").List(profile.notes());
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
  ISOPROF_ASSIGN(auto rows, Summarize(profile, request.by, request.sort));
  KeepFirst(rows, limit);
  json.Key("rows").BeginList(JsonWriter::Layout::kLineEach);
  for (const SummaryRow& row : rows) WriteRow(json, row, request.by, profile.info().mode);
  json.EndList();
  return {};
}

}  // namespace

Result<std::string> JsonReport(const Profile& profile, const ReportRequest& request) {
  std::string text;
  JsonWriter json(text, JsonWriter::Style::kSpaced);
  json.BeginObject(JsonWriter::Layout::kLineEach);
  AddRun(json, profile);
  ISOPROF_TRY(AddRows(json, profile, request));
  if (request.HasTree()) {
    ISOPROF_ASSIGN(const auto tree, (request.callers ? SummarizeCallers : SummarizeCalls)(
                                        profile, Recursion::kExact));
    if (request.callers)
      json.Member("callers", true).Member("tree_is_cut", tree.size() >= kMostCallerRows);
    WriteTree(json.Key("tree"), HeaviestCalls(tree, request.limit.value_or(0)));
  }
  json.EndObject();
  text += '\n';
  return text;
}

}  // namespace isoprof
