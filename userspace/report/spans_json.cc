#include "report/spans_json.h"

#include <vector>

#include "profile/bounds.h"
#include "profile/packed_event.h"
#include "profile/spans/slowest.h"
#include "profile/spans/span_summary.h"
#include "profile/stalls.h"
#include "report/json_keys.h"

namespace isoprof {
namespace {

std::string_view IsolateName(const Profile& profile, IsolateId isolate) {
  return profile.String(profile.tables().isolates[isolate].name);
}

// Of a span or a stall.
template <typename Stretch>
void BeginStretch(JsonWriter& json, const Profile& profile, std::string_view name,
                  const Stretch& stretch, int64_t cpu_ns) {
  json.BeginObject().Member("name", name);
  AddSeconds(json, "begin_s", stretch.begin_ns - profile.origin_ns());
  AddSeconds(json, "total_s", stretch.end_ns - stretch.begin_ns);
  AddSeconds(json, "cpu_s", cpu_ns);
  AddIfKnown(json, "isolate", IsolateName(profile, stretch.isolate));
  AddIfKnown(json, "pid", profile.tables().threads[stretch.thread].pid);
  AddIfKnown(json, "tid", profile.tables().threads[stretch.thread].tid);
}

void BeginCall(JsonWriter& json, const CodeName& code) {
  json.BeginObject().Member("name", code.function);
  AddCode(json, code);
}

}  // namespace

Status AddSpanRows(JsonWriter& json, const Profile& profile, size_t limit) {
  ISOPROF_ASSIGN(auto spans, SummarizeSpans(profile));
  KeepFirst(spans, limit);
  json.Key("rows").BeginList(JsonWriter::Layout::kLineEach);
  for (const SpanRow& row : spans) {
    json.BeginObject().Member("name", row.name).Member("count", row.count);
    const WeightWriter weights(json, profile.info().measure);
    weights.AddDuration("total", row.total_ns);
    weights.AddDuration("p50", row.p50_ns);
    weights.AddDuration("p99", row.p99_ns);
    weights.AddDuration("max", row.max_ns);
    weights.Add(profile.info().measure.is_time() ? "cpu" : "total", row.cpu_ns);
    json.Member("async", row.is_async).Member("unfinished", row.unfinished).EndObject();
  }
  json.EndList();

  ISOPROF_ASSIGN(const auto counters, SummarizeCounters(profile));
  json.Key("counters").BeginList(JsonWriter::Layout::kLineEach);
  for (const CounterRow& row : counters) {
    json.BeginObject().Member("name", row.name).Member("count", row.count);
    json.Member("min", row.least).Member("mean", row.mean).Member("max", row.most);
    AddIfKnown(json, "isolate", IsolateName(profile, row.isolate));
    AddIfKnown(json, "pid", row.pid);
    json.EndObject();
  }
  json.EndList();
  return {};
}

Status AddSlowestRows(JsonWriter& json, const Profile& profile, size_t count) {
  ISOPROF_ASSIGN(const auto slowest, FindSlowest(profile, count));
  std::vector<Argument> arguments;
  json.Key("rows").BeginList(JsonWriter::Layout::kLineEach);
  for (const SlowSpan& slow : slowest) {
    BeginStretch(json, profile, slow.name, slow.span, slow.cpu_ns);
    json.Member("async", slow.span.is_async).Member("unfinished", slow.span.unfinished);
    AddSeconds(json, "p50_s", slow.p50_ns);
    json.Key("arguments").BeginObject();
    AddArguments(json, profile.tables(), UnpackEvent(slow.packed, arguments).arguments);
    json.EndObject().Key("unusual").BeginList();
    for (const UnusualCall& call : slow.unusual) {
      BeginCall(json, call.code);
      AddSeconds(json, "total_s", call.total_ns);
      AddSeconds(json, "usual_s", call.usual_ns);
      json.EndObject();
    }
    json.EndList().EndObject();
  }
  json.EndList();
  return {};
}

Status AddStallRows(JsonWriter& json, const Profile& profile, size_t limit) {
  ISOPROF_ASSIGN(const auto stalls, FindStalls(profile, limit));
  json.Member("caveat", kStallCaveat);
  json.Key("rows").BeginList(JsonWriter::Layout::kLineEach);
  for (const Stall& stall : stalls) {
    BeginStretch(json, profile, stall.callback.function, stall, stall.cpu_ns);
    AddCode(json, stall.callback);
    json.Member("samples", stall.samples).Member("may_be_several", stall.may_be_several);
    AddSeconds(json, "stack_s", stall.heaviest_ns);
    json.Key("stack").BeginList();
    for (const CodeName& code : stall.heaviest) json.Value(code.function);
    json.EndList().EndObject();
  }
  json.EndList();
  return {};
}

}  // namespace isoprof
