// Reads a Chrome trace as a stream: in object or array form, whole or cut off. It is untrusted.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "model/records.h"

namespace isoprof {

struct TraceEvent {
  using Value = std::variant<int64_t, double, std::string>;

  // Empty unless it has such an argument, and that is text.
  std::string_view Text(std::string_view key) const;

  bool is_metadata = false;  // such as "thread_name"; then `kind` means nothing
  EventKind kind = EventKind::kSpan;
  bool unfinished = false;  // a span that never ends; it lasts until the trace's last event
  std::string name;
  std::string category;
  uint32_t pid = 0;
  uint32_t tid = 0;
  int64_t time_ns = 0;
  int64_t duration_ns = 0;
  uint64_t async_id = 0;
  double value = 0;
  std::vector<std::pair<std::string, Value>> arguments;  // nested keys are joined with dots
};

struct TraceEnd {
  enum class How { kWhole, kCutOff, kDamaged };
  How how = How::kWhole;
  uint64_t offset = 0;      // of the damage
  uint64_t bad_events = 0;  // without a phase or a time, or an end with no beginning before it
};

// Spans come whole, and a counter once for each series. Phases that have no kind, such as flows and
// samples, are passed over. Fails only if there is no trace at all.
Result<TraceEnd> ReadChromeTrace(const ByteSource& source,
                                 const std::function<void(const TraceEvent&)>& visit);

}  // namespace isoprof
