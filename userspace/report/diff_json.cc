#include "report/comparison.h"
#include "report/json_keys.h"

namespace isoprof {
namespace {

void WriteSide(JsonWriter& json, const std::string& path, const Profile& profile) {
  json.BeginObject();
  AddIfKnown(json, "file", path);
  AddIfKnown(json, "command", profile.info().command);
  AddIfKnown(json, "backend", profile.info().backend);
  json.Member("rate_hz", profile.info().rate_hz);
  json.Member("samples", profile.totals().samples);
  json.Member("lost", profile.totals().lost);
  json.EndObject();
}

void WriteChange(JsonWriter& json, const DiffRow& change, bool is_function) {
  json.BeginObject();
  AddIfKnown(json, "name", change.name);
  AddIfKnown(json, "in", change.place);
  json.Member("verdict", VerdictName(change.judgement.verdict));
  AddSeconds(json, "before_self_s", change.before.self_ns);
  AddSeconds(json, "after_self_s", change.after.self_ns);
  json.Key("excess_s").Rounded(change.judgement.excess_ns / 1e9, 9);
  json.Key("noise_s").Rounded(change.judgement.margin_ns / 1e9, 9);
  if (is_function) {
    json.Member("kind", KindName(change.kind));
    AddSeconds(json, "before_total_s", change.before.total_ns);
    AddSeconds(json, "after_total_s", change.after.total_ns);
  }
  json.EndObject();
}

void WriteChanges(JsonWriter& json, const std::vector<DiffRow>& rows, bool are_functions,
                  size_t limit) {
  json.BeginList(JsonWriter::Layout::kLineEach);
  for (size_t at = 0; at < rows.size() && (limit == 0 || at < limit); ++at) {
    WriteChange(json, rows[at], are_functions);
  }
  json.EndList();
}

}  // namespace

std::string DiffJson(const Comparison& comparison) {
  const auto& [request, before, after, diff] = comparison;
  std::string text;
  JsonWriter json(text, JsonWriter::Style::kSpaced);
  json.BeginObject(JsonWriter::Layout::kLineEach);
  WriteSide(json.Key("before"), request.before, before);
  WriteSide(json.Key("after"), request.after, after);
  json.Member("mode", before.info().mode == Mode::kWall ? "wall" : "cpu");
  WriteChange(json.Key("whole"), diff.whole, false);
  json.Key("confirmed_change").Rounded(diff.confirmed_change, 6);
  json.Member("drift", request.drift);
  if (request.fail_above) json.Member("fail_above", *request.fail_above);
  json.Member("above_limit", comparison.Fails());
  json.Key("notes").List(diff.warnings);
  const size_t limit = request.limit.value_or(0);
  WriteChanges(json.Key("functions"), diff.functions, true, limit);
  json.Member("by", GroupByName(request.by.value_or(GroupBy::kIsolate)));
  WriteChanges(json.Key("groups"), diff.groups, false, limit);
  json.EndObject();
  text += '\n';
  return text;
}

}  // namespace isoprof
