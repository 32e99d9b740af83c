#include "export/page/page_timeline.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "profile/event_rules.h"
#include "profile/stalls.h"
#include "report/tree_text.h"

namespace isoprof {

Status PageTimeline::WriteNumbers(ByteSink& sink) {
  BufferedOutput out(sink);
  ColumnWriter columns(out);
  if (!profile_) {
    columns.EndRun();
    columns.EndRun();
    return out.Finish();
  }
  if (profile_->totals().script_ns > 0 && profile_->info().measure.is_time())
    ISOPROF_TRY(ReadStalls());
  ISOPROF_TRY(WriteSpans(columns));
  ISOPROF_TRY(WriteFlows(columns));
  ISOPROF_TRY(WriteCounters(columns));
  return out.Finish();
}

Status PageTimeline::WriteSpans(ColumnWriter& columns) {
  std::unordered_map<std::string, uint64_t> names;
  int64_t last_ns = profile_->origin_ns();
  ISOPROF_TRY(profile_->WalkSpansInOrder([&](const Event& span) {
    const auto [name, is_new] =
        names.try_emplace(std::string(EventName(profile_->tables(), span)), names.size());
    if (is_new) JsonWriter(span_names_).Value(PageText(name->first));
    columns.Add({2 * name->second + (span.kind != EventKind::kSpan),
                 owners_.Add(span.thread, span.isolate), span.unfinished,
                 static_cast<uint64_t>(span.time_ns - std::exchange(last_ns, span.time_ns)),
                 static_cast<uint64_t>(span.duration_ns)});
    ++span_count_;
  }));
  columns.EndRun();
  return {};
}

Status PageTimeline::WriteFlows(ColumnWriter& columns) {
  struct Begin {
    int64_t time_ns = 0;
    uint64_t name = 0;
    uint32_t owner = 0;
  };
  Flows flows;
  std::unordered_map<uint64_t, Begin> begun;
  std::unordered_map<std::string, uint64_t> names;
  int64_t last_ns = profile_->origin_ns();
  const auto add = [&](const Event& event) {
    const uint64_t number = flows.NumberOf(profile_->tables(), event);
    if (number == 0) return;
    const uint32_t owner = owners_.Add(event.thread, event.isolate);
    if (event.kind == EventKind::kFlowBegin) {
      const auto [name, is_new] =
          names.try_emplace(std::string(EventName(profile_->tables(), event)), names.size());
      if (is_new) JsonWriter(flow_names_).Value(PageText(name->first));
      begun[number] = {event.time_ns, name->second, owner};
      return;
    }
    const Begin begin = begun.extract(number).mapped();
    columns.Add({begin.name, begin.owner, owner,
                 static_cast<uint64_t>(event.time_ns - std::exchange(last_ns, event.time_ns)),
                 static_cast<uint64_t>(event.time_ns - begin.time_ns)});
  };
  if (profile_->totals().flows != 0) ISOPROF_TRY(profile_->WalkInOrder({.event = add}));
  columns.EndRun();
  return {};
}

Status PageTimeline::WriteCounters(ColumnWriter& columns) {
  struct Point {
    int64_t time_ns = 0;
    uint32_t owner = 0;
    uint64_t bits = 0;
  };
  std::map<CounterKey, std::vector<Point>> counters;
  ISOPROF_TRY(profile_->Walk({.event = [&](const Event& event) {
    if (event.kind != EventKind::kCounter || !std::isfinite(event.value)) return;
    counters[CounterKeyOf(profile_->tables(), event)].push_back(
        {event.time_ns - profile_->origin_ns(), owners_.Add(event.thread, event.isolate),
         std::bit_cast<uint64_t>(event.value)});
  }}));
  JsonWriter json(counters_);
  for (auto& [key, points] : counters) {
    json.BeginObject().Member("name", PageText(std::get<std::string>(key))).EndObject();
    std::ranges::stable_sort(points, {}, &Point::time_ns);
    for (const auto& [time_ns, owner, bits] : points)
      columns.Add({static_cast<uint64_t>(time_ns), owner, bits & UINT32_MAX, bits >> 32});
    columns.EndRun();
  }
  return {};
}

Status PageTimeline::ReadStalls() {
  constexpr size_t kStallsOfPage = 100;
  ISOPROF_ASSIGN(const auto stalls, FindStalls(*profile_, kStallsOfPage));
  JsonWriter json(stalls_);
  for (const Stall& stall : stalls) {
    json.BeginObject().Member("name", PageText(NameBesidePlace(stall.callback)));
    json.Member("place", PageText(ShortPlace(stall.callback)));
    json.Member("owner", owners_.Add(stall.thread, stall.isolate));
    json.Member("from", stall.begin_ns - profile_->origin_ns());
    json.Member("to", stall.end_ns - profile_->origin_ns());
    json.Member("may_be_several", stall.may_be_several).EndObject();
  }
  return {};
}

Status PageTimeline::WriteArguments(ByteSink& sink) const {
  if (span_count_ == 0) return {};
  BufferedOutput out(sink);
  std::string line;
  ISOPROF_TRY(profile_->WalkSpansInOrder([&](const Event& span) {
    line.clear();
    JsonWriter json(line);
    for (const Argument& argument : span.arguments) {
      json.Key(PageText(profile_->String(argument.key)));
      json.Value(PageText(ValueText(argument)));
    }
    out.Next().append(line) += '\n';
  }));
  return out.Finish();
}

void PageTimeline::AddTables(JsonWriter& json) const {
  json.Member("span_count", span_count_);
  json.Key("span_names").BeginList().AddItems(span_names_).EndList();
  json.Key("flow_names").BeginList().AddItems(flow_names_).EndList();
  json.Key("counters").BeginList().AddItems(counters_).EndList();
  json.Key("stalls").BeginList().AddItems(stalls_).EndList();
  json.Member("stall_caveat", kStallCaveat);
}

}  // namespace isoprof
