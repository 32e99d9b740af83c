// The longest single spans, each with what set it apart from the usual ones of its name. A span is
// usual if it took at most one and a half times the median. Names are views into the profile.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "profile/profile.h"
#include "profile/span_list.h"

namespace isoprof {

constexpr size_t kMostSlowest = 1000;

struct UnusualCall {
  CodeName code;
  int64_t total_ns = 0;
  int64_t usual_ns = 0;  // its mean in a usual span
};

struct SlowSpan {
  std::string name;
  Span span;
  std::string packed;  // its event, which has the arguments: see packed_event.h
  uint64_t peers = 0;  // the spans of its group, itself among them
  int64_t p50_ns = 0;  // of those
  int64_t cpu_ns = 0;
  int64_t helpers_cpu_ns = 0;  // of that, on threads that help the isolate of async work
  int64_t seen_ns = 0;         // in samples of any state, without those threads
  bool is_usual = false;
  std::vector<UnusualCall> unusual;  // the largest excess first; none if the span is usual
};

// The longest first. Under a filter by span, only spans of those names are listed.
Result<std::vector<SlowSpan>> FindSlowest(const Profile& profile, size_t count);

}  // namespace isoprof
