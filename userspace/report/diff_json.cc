#include "report/comparison.h"
#include "report/json_keys.h"

namespace isoprof {
namespace {

void WriteSide(JsonWriter& json, std::span<const MeasuredRun> runs, const Cost& elapsed) {
  uint64_t samples = 0;
  uint64_t lost = 0;
  std::vector<std::string> files;
  for (const MeasuredRun& run : runs) {
    samples += run.totals.samples;
    lost += run.totals.lost;
    if (!run.path.empty()) files.push_back(run.path);
  }
  const RunInfo& info = runs.front().info;
  json.BeginObject();
  AddIfKnown(json, "file", runs.front().path);
  AddIfKnown(json, "command", info.command);
  AddIfKnown(json, "backend", info.backend);
  const WeightWriter weights(json, info.measure);
  weights.AddRate(info);
  json.Member("samples", samples).Member("lost", lost);
  json.Member("runs", runs.size());
  weights.AddDuration("elapsed", elapsed.self);
  json.Key("files").List(files);
  json.EndObject();
}

void AddTotals(JsonWriter& json, const Measure& measure, const DiffRow& row) {
  const WeightWriter weights(json, measure);
  json.Member("kind", KindName(row.code.kind));
  weights.Add("before_total", row.before.total);
  weights.Add("after_total", row.after.total);
  json.Member("total_verdict", VerdictName(row.total.verdict));
  weights.AddEstimate("total_excess", row.total.excess);
  weights.AddEstimate("total_noise", row.total.margin);
  AddIfKnown(json, "file", row.code.file);
  AddIfKnown(json, "line", row.code.line);
  AddIfKnown(json, "column", row.code.column);
  AddIfKnown(json, "signature", row.code.signature);
}

void BeginChange(JsonWriter& json, const DiffRow& change) {
  json.BeginObject();
  AddIfKnown(json, "name", change.code.name);
  AddIfKnown(json, "in", change.place);
}

void WriteChange(JsonWriter& json, const Measure& measure, const DiffRow& change,
                 bool is_function) {
  const WeightWriter weights(json, measure);
  BeginChange(json, change);
  json.Member("verdict", VerdictName(change.judgement.verdict));
  weights.Add("before_self", change.before.self);
  weights.Add("after_self", change.after.self);
  weights.AddEstimate("excess", change.judgement.excess);
  weights.AddEstimate("noise", change.judgement.margin);
  if (is_function) AddTotals(json, measure, change);
  json.EndObject();
}

void WriteCauses(JsonWriter& json, const ProfileDiff& diff) {
  json.BeginList(JsonWriter::Layout::kLineEach);
  for (const DiffCause& cause : diff.causes) {
    BeginChange(json, diff.functions[cause.row]);
    AddTotals(json, diff.measure, diff.functions[cause.row]);
    json.EndObject();
  }
  json.EndList();
}

void WriteChanges(JsonWriter& json, const Measure& measure, const std::vector<DiffRow>& rows,
                  bool are_functions, size_t limit) {
  json.BeginList(JsonWriter::Layout::kLineEach);
  for (size_t at = 0; at < rows.size() && (limit == 0 || at < limit); ++at) {
    WriteChange(json, measure, rows[at], are_functions);
  }
  json.EndList();
}

void WriteSpanChanges(JsonWriter& json, const std::vector<SpanChange>& changes, size_t limit) {
  json.BeginList(JsonWriter::Layout::kLineEach);
  for (size_t at = 0; at < changes.size() && (limit == 0 || at < limit); ++at) {
    const auto& [name, is_async, before, after, judgement] = changes[at];
    json.BeginObject().Member("name", name).Member("async", is_async);
    json.Member("verdict", VerdictName(judgement.verdict));
    for (const SpanFigures* side : {&before, &after}) {
      const std::string prefix = side == &before ? "before_" : "after_";
      json.Member(prefix + "count", side->count);
      json.Key(prefix + "mean_s").Rounded(side->mean_ns / 1e9, 9);
      json.Key(prefix + "total_s").Rounded(side->total_ns / 1e9, 9);
      json.Key(prefix + "p50_s").Rounded(side->p50_ns / 1e9, 9);
      json.Key(prefix + "p99_s").Rounded(side->p99_ns / 1e9, 9);
    }
    json.Key("noise_s").Rounded(judgement.margin / 1e9, 9).EndObject();
  }
  json.EndList();
}

}  // namespace

std::string DiffJson(const Comparison& comparison) {
  const auto& [request, before, after, diff, result] = comparison;
  std::string text;
  JsonWriter json(text, JsonWriter::Style::kSpaced);
  json.BeginObject(JsonWriter::Layout::kLineEach);
  WriteSide(json.Key("before"), before, diff.elapsed.before);
  WriteSide(json.Key("after"), after, diff.elapsed.after);
  json.Member("mode", before.front().info.mode == Mode::kWall ? "wall" : "cpu");
  WeightWriter(json, diff.measure).AddMeasure();
  WriteChange(json.Key("whole"), diff.measure, diff.whole, false);
  json.Key("confirmed_change").Rounded(diff.confirmed_change, 6);
  json.Key("change_interval")
      .BeginList()
      .Rounded(diff.least_change, 6)
      .Rounded(diff.most_change, 6)
      .EndList();
  json.Member("conclusive", result.is_conclusive).Member("summary", result.text);
  AddIfKnown(json, "advice", result.advice);
  WriteCauses(json.Key("causes"), diff);
  json.Member("drift", request.drift);
  if (request.fail_above) json.Member("fail_above", *request.fail_above);
  json.Member("above_limit", result.gate == Gate::kAboveLimit);
  json.Key("notes").List(diff.warnings);
  const size_t limit = request.limit.value_or(0);
  WriteChanges(json.Key("functions"), diff.measure, diff.functions, true, limit);
  json.Member("by", GroupByName(request.by.value_or(GroupBy::kIsolate)));
  WriteChanges(json.Key("groups"), diff.measure, diff.groups, false, limit);
  WriteSpanChanges(json.Key("spans"), diff.spans, limit);
  json.EndObject();
  text += '\n';
  return text;
}

}  // namespace isoprof
