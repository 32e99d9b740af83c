#include <fmt/format.h>

#include "report/comparison.h"
#include "report/json_members.h"

namespace isoprof {
namespace {

std::string RunJson(const std::string& path, const Profile& profile) {
  JsonMembers run;
  run.AddText("file", path);
  run.AddText("command", profile.info().command);
  run.AddText("backend", profile.info().backend);
  run.Add("rate_hz", std::to_string(profile.info().rate_hz));
  run.Add("samples", std::to_string(profile.totals().samples));
  run.Add("lost", std::to_string(profile.totals().lost));
  return run.Within("{", "}");
}

std::string ChangeJson(const DiffRow& change, bool is_function) {
  JsonMembers row;
  row.AddText("name", change.name);
  row.AddText("in", change.place);
  row.AddText("verdict", VerdictName(change.judgement.verdict));
  row.AddSeconds("before_self_s", change.before.self_ns);
  row.AddSeconds("after_self_s", change.after.self_ns);
  row.Add("excess_s", fmt::format("{:.9f}", change.judgement.excess_ns / 1e9));
  row.Add("noise_s", fmt::format("{:.9f}", change.judgement.margin_ns / 1e9));
  if (is_function) {
    row.AddText("kind", KindName(change.kind));
    row.AddSeconds("before_total_s", change.before.total_ns);
    row.AddSeconds("after_total_s", change.after.total_ns);
  }
  return row.Within("{", "}");
}

std::string ChangesJson(const std::vector<DiffRow>& rows, bool are_functions, size_t limit) {
  JsonMembers list(",");
  for (size_t at = 0; at < rows.size() && (limit == 0 || at < limit); ++at) {
    list.Add("\n    " + ChangeJson(rows[at], are_functions));
  }
  return list.Within("[", "\n  ]");
}

}  // namespace

std::string DiffJson(const Comparison& comparison) {
  const auto& [request, before, after, diff] = comparison;
  JsonMembers out(",\n  ");
  out.Add("before", RunJson(request.before, before));
  out.Add("after", RunJson(request.after, after));
  out.AddText("mode", before.info().mode == Mode::kWall ? "wall" : "cpu");
  out.Add("whole", ChangeJson(diff.whole, false));
  out.Add("confirmed_change", fmt::format("{:.6f}", diff.confirmed_change));
  out.Add("drift", fmt::format("{}", request.drift));
  if (request.fail_above) out.Add("fail_above", fmt::format("{}", *request.fail_above));
  out.Add("above_limit", comparison.Fails() ? "true" : "false");
  JsonMembers notes;
  for (const std::string& warning : diff.warnings) notes.Add(JsonQuote(warning));
  out.Add("notes", notes.Within("[", "]"));
  const size_t limit = request.limit.value_or(0);
  out.Add("functions", ChangesJson(diff.functions, true, limit));
  out.AddText("by", GroupByName(request.by.value_or(GroupBy::kIsolate)));
  out.Add("groups", ChangesJson(diff.groups, false, limit));
  return out.Within("{\n  ", "\n}\n");
}

}  // namespace isoprof
