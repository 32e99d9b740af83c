#include "export/page/page_timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "export/shared/buffered_output.h"
#include "profile/packed_event.h"
#include "profile/stalls.h"
#include "report/tree_text.h"

namespace isoprof {

Status PageTimeline::Read(const Profile& profile, PageOwners& owners) {
  origin_ns_ = profile.origin_ns();
  if (profile.totals().script_ns > 0) ISOPROF_TRY(ReadStalls(profile, owners));
  ISOPROF_TRY(ReadSpans(profile, owners));
  return ReadCounters(profile, owners);
}

Status PageTimeline::ReadSpans(const Profile& profile, PageOwners& owners) {
  std::string members;
  const auto add_arguments = [&](const Event& span) {
    members.clear();
    JsonWriter json(members);
    for (const Argument& argument : span.arguments) {
      json.Key(PageText(profile.String(argument.key)));
      json.Value(PageText(
          std::visit([](const auto& value) { return fmt::format("{}", value); }, argument.value)));
    }
    argument_ends_.push_back((arguments_ += members).size());
  };
  ISOPROF_ASSIGN(list_, ListSpans(profile, add_arguments));
  for (const Span& span : list_.spans)
    span_owners_.push_back(owners.Add(span.thread, span.isolate));
  return {};
}

Status PageTimeline::ReadCounters(const Profile& profile, PageOwners& owners) {
  ISOPROF_TRY(profile.Walk({.event = [&](const Event& event) {
    if (event.kind != EventKind::kCounter || !std::isfinite(event.value)) return;
    Counter& counter = counters_[CounterKeyOf(profile.tables(), event)];
    if (counter.values.empty()) counter.owner = owners.Add(event.thread, event.isolate);
    counter.values.emplace_back(event.time_ns, event.value);
  }}));
  for (auto& [key, counter] : counters_)
    std::ranges::stable_sort(counter.values, {}, &std::pair<int64_t, double>::first);
  return {};
}

Status PageTimeline::ReadStalls(const Profile& profile, PageOwners& owners) {
  constexpr size_t kStallsOfPage = 100;
  ISOPROF_ASSIGN(const auto stalls, FindStalls(profile, kStallsOfPage));
  JsonWriter json(stalls_);
  for (const Stall& stall : stalls) {
    json.BeginObject().Member("name", PageText(NameBesidePlace(stall.callback)));
    json.Member("place", PageText(ShortPlace(stall.callback)));
    json.Member("owner", owners.Add(stall.thread, stall.isolate));
    json.Member("from", stall.begin_ns - origin_ns_).Member("to", stall.end_ns - origin_ns_);
    json.Member("may_be_several", stall.may_be_several).EndObject();
  }
  return {};
}

Status PageTimeline::WriteNumbers(ByteSink& sink) const {
  BufferedOutput out(sink);
  const auto put = [&](auto value) {
    protozero::add_varint_to_buffer(&out.Next(), static_cast<uint64_t>(value));
  };
  int64_t last_ns = origin_ns_;
  for (size_t at = 0; at < list_.spans.size(); ++at) {
    const Span& span = list_.spans[at];
    put(span.group());
    put(2 * span_owners_[at] + span.unfinished);
    put(span.begin_ns - std::exchange(last_ns, span.begin_ns));
    put(span.duration_ns());
  }
  for (const auto& [key, counter] : counters_) {
    last_ns = origin_ns_;
    for (const auto& [time_ns, value] : counter.values) {
      put(time_ns - std::exchange(last_ns, time_ns));
      PackValue(out.Next(), value);
    }
  }
  return out.Finish();
}

Status PageTimeline::WriteArguments(ByteSink& sink) const {
  BufferedOutput out(sink);
  for (const Span& span : list_.spans) {
    const size_t begin = argument_ends_[span.ordinal];
    out.Next().append(arguments_, begin, argument_ends_[span.ordinal + 1] - begin) += '\n';
  }
  return out.Finish();
}

void PageTimeline::AddTables(JsonWriter& json) const {
  json.Member("span_count", list_.spans.size()).Key("span_names").BeginList();
  for (const std::string& name : list_.names) json.Value(PageText(name));
  json.EndList().Key("counters").BeginList();
  for (const auto& [key, counter] : counters_) {
    json.BeginObject().Member("name", PageText(std::get<std::string>(key)));
    json.Member("owner", counter.owner).Member("count", counter.values.size()).EndObject();
  }
  json.EndList().Key("stalls").BeginList().AddItems(stalls_).EndList();
  json.Member("stall_caveat", kStallCaveat);
}

}  // namespace isoprof
