#include "profile/summary.h"
#include "report/json_members.h"
#include "report/report.h"
#include "report/tree_text.h"

namespace isoprof {
namespace {

JsonMembers RowStart(std::string_view name, const Cost& cost) {
  JsonMembers row;
  row.Add("name", JsonQuote(name));
  row.AddSeconds("self_s", cost.self_ns);
  row.AddSeconds("total_s", cost.total_ns);
  row.Add("samples", std::to_string(cost.samples));
  return row;
}

void AddCode(JsonMembers& row, const CodeName& code) {
  row.AddText("kind", KindName(code.kind));
  row.AddText("module", code.module);
  row.AddText("file", code.file);
  row.AddId("line", code.line);
}

std::string TagTimes(const std::vector<TagTime>& tags) {
  JsonMembers times;
  for (const TagTime& tag : tags) times.AddSeconds(tag.name, tag.time_ns);
  return times.Within("{", "}");
}

std::string RowJson(const SummaryRow& summary, GroupBy by) {
  JsonMembers row = RowStart(summary.name, summary.cost);
  if (by == GroupBy::kLine) row.AddText("function", summary.code.function);
  if (by == GroupBy::kLine || by == GroupBy::kFunction) AddCode(row, summary.code);
  row.AddId("pid", summary.pid);
  row.AddId("tid", summary.tid);
  row.AddText("process", summary.process);
  if (summary.idle) row.Add("idle", "true");
  if (by == GroupBy::kIsolate) {
    const IsolateTimes& times = summary.isolate;
    row.AddSeconds("running_s", times.running_ns);
    row.AddSeconds("gc_s", times.gc_ns);
    row.AddSeconds("blocked_s", times.blocked_ns);
    row.AddSeconds("waiting_s", times.waiting_ns);
    row.AddSeconds("idle_s", times.idle_ns);
    row.Add("vm_tags", TagTimes(times.vm_tags));
    row.Add("user_tags", TagTimes(times.user_tags));
  }
  return row.Within("{", "}");
}

// Flat, since JSON readers recurse, and a tree may be thousands deep.
std::string TreeJson(const std::vector<TreeRow>& tree) {
  JsonMembers list(",");
  for (const TreeRow& call : tree) {
    JsonMembers row = RowStart(call.code.function, call.cost);
    row.Add("parent", call.parent == kNoParent ? "null" : std::to_string(call.parent));
    AddCode(row, call.code);
    list.Add(row.Within("\n    {", "}"));
  }
  return list.Within("[", "\n  ]");
}

void AddRun(JsonMembers& report, const Profile& profile) {
  const RunInfo& info = profile.info();
  const ProfileTotals& totals = profile.totals();
  report.Add("command", JsonQuote(info.command));
  report.Add("backend", JsonQuote(info.backend));
  report.Add("mode", JsonQuote(info.mode == Mode::kWall ? "wall" : "cpu"));
  report.Add("rate_hz", std::to_string(info.rate_hz));
  report.AddSeconds("duration_s", info.end_ns - info.start_ns);
  report.AddSeconds("sampled_s", totals.weight_ns);
  report.Add("samples", std::to_string(totals.samples));
  report.Add("lost", std::to_string(totals.lost));
  report.Add("truncated", std::to_string(totals.truncated));
  report.Add("named", std::to_string(totals.named));
  report.Add("events", std::to_string(totals.events));
  JsonMembers tallies;
  for (const auto& [name, count] : profile.tallies()) tallies.Add(name, std::to_string(count));
  report.Add("tallies", tallies.Within("{", "}"));
  JsonMembers notes;
  for (const std::string& note : profile.notes()) notes.Add(JsonQuote(note));
  report.Add("notes", notes.Within("[", "]"));
}

}  // namespace

Result<std::string> JsonReport(const Profile& profile, const ReportRequest& request) {
  const size_t limit = request.limit.value_or(0);
  JsonMembers report(",\n  ");
  AddRun(report, profile);
  report.Add("by", JsonQuote(GroupByName(request.by)));

  ISOPROF_ASSIGN(auto rows, Summarize(profile, request.by));
  if (limit != 0 && limit < rows.size()) rows.resize(limit);
  JsonMembers list(",");
  for (const SummaryRow& row : rows) list.Add("\n    " + RowJson(row, request.by));
  report.Add("rows", list.Within("[", "\n  ]"));

  if (request.tree) {
    ISOPROF_ASSIGN(const auto tree, SummarizeCalls(profile, Recursion::kExact));
    report.Add("tree", TreeJson(HeaviestCalls(tree, limit)));
  }
  return report.Within("{\n  ", "\n}\n");
}

}  // namespace isoprof
