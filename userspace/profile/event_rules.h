// What every report and format decides alike about events: their names, and which async ones pair.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "base/units.h"
#include "profile/profile.h"

namespace isoprof {

inline std::string_view EventName(const ProfileTables& tables, const Event& event) {
  const std::string_view name = event.name != 0 ? tables.strings[event.name] : event.text;
  return name.empty() ? "[unnamed]" : name;
}

inline std::string ValueText(const Argument& argument) {
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, argument.value);
}

inline std::string_view StreamName(const Profile& profile, StringId stream) {
  const std::string_view name = profile.String(stream);
  return name.empty() ? "default" : name;
}

inline std::string SkippedCountersWarning(uint64_t count) {
  return "counter values left out of the trace, because they are NaN or infinite: " +
         FormatCount(count);
}

using CounterKey = std::tuple<std::string, uint32_t, IsolateId>;  // name, pid, isolate

inline CounterKey CounterKeyOf(const ProfileTables& tables, const Event& event) {
  return {std::string(EventName(tables, event)), tables.threads[event.thread].pid, event.isolate};
}

using AsyncKey = std::tuple<uint32_t, uint64_t, StringId, IsolateId>;  // pid, id, stream, isolate

// Pairs the ends of flows, which it is given in the order of time. An id counts within its process
// and stream, and may be used again once its flow has ended.
class Flows {
 public:
  // Counts from 1. It gives 0 for an end whose begin is missing, and for any other kind of event.
  uint64_t NumberOf(const ProfileTables& tables, const Event& event) {
    const AsyncKey key{tables.threads[event.thread].pid, event.async_id, event.stream, 0};
    if (event.kind == EventKind::kFlowBegin) return open_[key] = ++count_;
    if (event.kind != EventKind::kFlowEnd) return 0;
    const auto begun = open_.extract(key);
    return begun ? begun.mapped() : 0;
  }

 private:
  std::map<AsyncKey, uint64_t> open_;
  uint64_t count_ = 0;
};

// Work that an isolate began often ends on a thread that is in none, such as one for I/O.
template <typename Work>
AsyncKey AsyncKeyOf(const std::map<AsyncKey, Work>& open, uint32_t pid, const Event& event) {
  if (event.crosses_isolates) return {pid, event.async_id, event.stream, 0};
  const AsyncKey own{pid, event.async_id, event.stream, event.isolate};
  if (event.isolate != 0 || event.kind == EventKind::kAsyncBegin) return own;
  const auto next = open.lower_bound(own);
  if (next == open.end()) return own;
  const auto& [open_pid, id, stream, isolate] = next->first;
  return open_pid == pid && id == event.async_id && stream == event.stream ? next->first : own;
}

}  // namespace isoprof
