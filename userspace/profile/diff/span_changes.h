// Compares how long the spans of each name took, by the mean of their durations.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "profile/diff/noise.h"
#include "profile/diff/run.h"

namespace isoprof {

// The means over a side's runs that have such spans. All are 0 if none has.
struct SpanFigures {
  double count = 0;
  double mean_ns = 0;
  double total_ns = 0;
  double p50_ns = 0;
  double p99_ns = 0;
};

struct SpanChange {
  std::string name;
  bool is_async = false;
  SpanFigures before;
  SpanFigures after;
  Judgement judgement;  // noise, if a side has no such span
};

// The slower first, then the faster, then the rest; each by how much their total has changed.
std::vector<SpanChange> CompareSpans(std::span<const MeasuredRun> before,
                                     std::span<const MeasuredRun> after,
                                     const NoiseOptions& options);

}  // namespace isoprof
