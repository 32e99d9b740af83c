// Finds, without spans, where one callback held up its isolate: the longest unbroken runs of a
// thread's samples under one callback. docs/reporting.md gives the rules and their limits. Names
// are views into the profile.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

inline constexpr std::string_view kStallCaveat =
    "Samples cannot see a brief return to the event loop, so a run may be several calls in a row.";

struct Stall {
  CodeName callback;
  ThreadId thread = 0;
  IsolateId isolate = 0;
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  int64_t cpu_ns = 0;
  uint64_t samples = 0;
  bool may_be_several = false;  // nothing tells it from several calls in a row
  // Nor does any run of its callback stand out, though that has many, and most of the time.
  bool is_saturation = false;
  std::vector<CodeName> heaviest;  // the stack that has most time, the root first
  int64_t heaviest_ns = 0;
};

// The longest first. A `count` of 0 gives all.
Result<std::vector<Stall>> FindStalls(const Profile& profile, size_t count);

}  // namespace isoprof
