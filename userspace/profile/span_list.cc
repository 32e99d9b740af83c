#include "profile/span_list.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "base/units.h"
#include "profile/event_rules.h"

namespace isoprof {

Result<SpanList> ListSpans(const ProfileTables& tables,
                           const std::function<Status(const SpanVisitor&)>& walk) {
  SpanList list;
  std::unordered_map<std::string, uint32_t> names;
  std::string text;
  size_t count = 0;
  ISOPROF_TRY(walk([&](const Event& event) {
    if (++count > kMaxListedSpans) return;
    text = EventName(tables, event);
    const auto [name, is_new] = names.try_emplace(text, static_cast<uint32_t>(names.size()));
    if (is_new) list.names.push_back(text);
    list.spans.push_back({event.time_ns, event.time_ns + event.duration_ns, event.async_id,
                          name->second, static_cast<uint32_t>(count - 1), event.thread,
                          event.isolate, event.kind != EventKind::kSpan, event.unfinished});
  }));
  if (count > kMaxListedSpans) {
    return Error{"there are more spans than the limit of " + FormatCount(kMaxListedSpans) +
                 "; export a part of the recording with --from and --to, and read that"};
  }
  std::ranges::sort(list.spans, [](const Span& a, const Span& b) {
    return std::tie(a.begin_ns, b.end_ns, a.ordinal) < std::tie(b.begin_ns, a.end_ns, b.ordinal);
  });
  return list;
}

Result<SpanList> ListSpans(const Profile& profile) {
  return ListSpans(profile.tables(),
                   [&](const SpanVisitor& add) { return profile.WalkSpans(add); });
}

std::vector<std::vector<int64_t>> SortedDurations(const SpanList& list) {
  std::vector<std::vector<int64_t>> durations(list.groups());
  for (const Span& span : list.spans) durations[span.group()].push_back(span.duration_ns());
  for (std::vector<int64_t>& each : durations) std::ranges::sort(each);
  return durations;
}

}  // namespace isoprof
