#include <fmt/core.h>

#include "cli/argument_values.h"
#include "cli/report.h"
#include "cli/report_tree.h"
#include "export/json.h"
#include "profile/summary.h"

namespace isoprof {
namespace {

// In the order of FrameKind.
constexpr std::string_view kKindNames[] = {"native", "kernel", "jit", "interpreted", "marker"};

std::string Quote(std::string_view text) {
  std::string out;
  AppendJsonString(out, text);
  return out;
}

std::string Seconds(int64_t nanoseconds) {
  return fmt::format("{}", static_cast<double>(nanoseconds) / 1e9);
}

// Gathers the members of an object, or the items of a list.
class Members {
 public:
  explicit Members(std::string_view separator = ", ") : separator_(separator) {}

  void Add(std::string_view json) { text_.append(text_.empty() ? "" : separator_) += json; }
  void Add(std::string_view key, std::string_view json) {
    Add(Quote(key));
    text_.append(": ") += json;
  }
  void AddText(std::string_view key, std::string_view text) {
    if (!text.empty()) Add(key, Quote(text));
  }
  void AddId(std::string_view key, uint32_t id) {
    if (id != 0) Add(key, std::to_string(id));
  }
  std::string Within(std::string_view open, std::string_view close) const {
    return std::string(open).append(text_).append(close);
  }

 private:
  std::string_view separator_;
  std::string text_;
};

Members RowStart(std::string_view name, const Cost& cost) {
  Members row;
  row.Add("name", Quote(name));
  row.Add("self_s", Seconds(cost.self_ns));
  row.Add("total_s", Seconds(cost.total_ns));
  row.Add("samples", std::to_string(cost.samples));
  return row;
}

void AddCode(Members& row, const CodeName& code) {
  row.AddText("kind", kKindNames[static_cast<size_t>(code.kind)]);
  row.AddText("module", code.module);
  row.AddText("file", code.file);
  row.AddId("line", code.line);
}

std::string TagTimes(const std::vector<TagTime>& tags) {
  Members times;
  for (const TagTime& tag : tags) times.Add(tag.name, Seconds(tag.time_ns));
  return times.Within("{", "}");
}

std::string RowJson(const SummaryRow& summary, GroupBy by) {
  Members row = RowStart(summary.name, summary.cost);
  if (by == GroupBy::kLine) row.AddText("function", summary.code.function);
  if (by == GroupBy::kLine || by == GroupBy::kFunction) AddCode(row, summary.code);
  row.AddId("pid", summary.pid);
  row.AddId("tid", summary.tid);
  row.AddText("process", summary.process);
  if (summary.idle) row.Add("idle", "true");
  if (by == GroupBy::kIsolate) {
    const IsolateTimes& times = summary.isolate;
    row.Add("running_s", Seconds(times.running_ns));
    row.Add("gc_s", Seconds(times.gc_ns));
    row.Add("blocked_s", Seconds(times.blocked_ns));
    row.Add("waiting_s", Seconds(times.waiting_ns));
    row.Add("idle_s", Seconds(times.idle_ns));
    row.Add("vm_tags", TagTimes(times.vm_tags));
    row.Add("user_tags", TagTimes(times.user_tags));
  }
  return row.Within("{", "}");
}

// Flat, since JSON readers recurse, and a tree may be thousands deep.
std::string TreeJson(const std::vector<TreeRow>& tree) {
  Members list(",");
  for (const TreeRow& call : tree) {
    Members row = RowStart(call.code.function, call.cost);
    row.Add("parent", call.parent == kNoParent ? "null" : std::to_string(call.parent));
    AddCode(row, call.code);
    list.Add(row.Within("\n    {", "}"));
  }
  return list.Within("[", "\n  ]");
}

void AddRun(Members& report, const Profile& profile) {
  const RunInfo& info = profile.info();
  const ProfileTotals& totals = profile.totals();
  report.Add("command", Quote(info.command));
  report.Add("backend", Quote(info.backend));
  report.Add("mode", Quote(info.mode == Mode::kWall ? "wall" : "cpu"));
  report.Add("rate_hz", std::to_string(info.rate_hz));
  report.Add("duration_s", Seconds(info.end_ns - info.start_ns));
  report.Add("sampled_s", Seconds(totals.weight_ns));
  report.Add("samples", std::to_string(totals.samples));
  report.Add("lost", std::to_string(totals.lost));
  report.Add("truncated", std::to_string(totals.truncated));
  report.Add("named", std::to_string(totals.named));
  report.Add("events", std::to_string(totals.events));
  Members tallies;
  for (const auto& [name, count] : profile.tallies()) tallies.Add(name, std::to_string(count));
  report.Add("tallies", tallies.Within("{", "}"));
  Members notes;
  for (const std::string& note : profile.notes()) notes.Add(Quote(note));
  report.Add("notes", notes.Within("[", "]"));
}

}  // namespace

Result<std::string> JsonReport(const Profile& profile, const ReportArguments& arguments) {
  const size_t limit = arguments.limit.value_or(0);
  Members report(",\n  ");
  AddRun(report, profile);
  report.Add("by", Quote(GroupByName(arguments.by)));

  ISOPROF_ASSIGN(auto rows, Summarize(profile, arguments.by));
  if (limit != 0 && limit < rows.size()) rows.resize(limit);
  Members list(",");
  for (const SummaryRow& row : rows) list.Add("\n    " + RowJson(row, arguments.by));
  report.Add("rows", list.Within("[", "\n  ]"));

  if (arguments.tree) {
    ISOPROF_ASSIGN(const auto tree, SummarizeCalls(profile, Recursion::kExact));
    report.Add("tree", TreeJson(HeaviestCalls(tree, limit)));
  }
  return report.Within("{\n  ", "\n}\n");
}

}  // namespace isoprof
