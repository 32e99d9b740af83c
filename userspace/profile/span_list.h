// Spans in memory, in the order in which they begin. Async work is a span too, from its begin to
// its end.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

// A list is refused past this. A span takes 48 bytes.
constexpr size_t kMaxListedSpans = 50'000'000;

struct Span {
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  uint64_t async_id = 0;
  uint32_t name = 0;     // in its list
  uint32_t ordinal = 0;  // its place in the walk, which has its arguments
  ThreadId thread = 0;
  IsolateId isolate = 0;
  bool is_async = false;
  bool unfinished = false;

  int64_t duration_ns() const { return end_ns - begin_ns; }
  // Spans are compared with those of the same name that are async or not, as they are.
  uint32_t group() const { return 2 * name + is_async; }
};

struct SpanList {
  std::vector<std::string> names;
  std::vector<Span> spans;  // of two that begin together, the longer comes first

  size_t groups() const { return 2 * names.size(); }
};

Result<SpanList> ListSpans(const ProfileTables& tables,
                           const std::function<Status(const SpanVisitor&)>& walk);
Result<SpanList> ListSpans(const Profile& profile);

// By group, the durations of its spans, the shortest first.
std::vector<std::vector<int64_t>> SortedDurations(const SpanList& list);
// By nearest rank, so that it is the duration of a real span. `sorted` must not be empty.
inline int64_t Percentile(const std::vector<int64_t>& sorted, size_t percent) {
  return sorted[(sorted.size() * percent + 99) / 100 - 1];
}

}  // namespace isoprof
