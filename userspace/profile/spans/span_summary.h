// How long a profile's spans took, name by name, and what values its counters had.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

struct SpanRow {
  std::string name;
  bool is_async = false;
  uint64_t count = 0;
  uint64_t unfinished = 0;
  int64_t total_ns = 0;
  int64_t p50_ns = 0;
  int64_t p99_ns = 0;
  int64_t max_ns = 0;
  int64_t cpu_ns = 0;   // of the samples inside; one that is inside several counts once
  double variance = 0;  // of the durations
};

// The largest total first.
Result<std::vector<SpanRow>> SummarizeSpans(const Profile& profile);

// Of the finite values that a counter was given. Each counts once, however long it held.
struct CounterRow {
  std::string name;
  IsolateId isolate = 0;
  uint32_t pid = 0;
  uint64_t count = 0;
  double least = 0;
  double mean = 0;
  double most = 0;
};

// By name, and then by process and isolate.
Result<std::vector<CounterRow>> SummarizeCounters(const Profile& profile);

}  // namespace isoprof
