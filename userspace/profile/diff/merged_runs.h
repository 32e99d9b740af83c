// The runs of both sides, with their functions matched and their calls in one tree.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profile/diff/causes.h"
#include "profile/diff/matching.h"
#include "profile/diff/noise.h"
#include "profile/diff/run.h"

namespace isoprof {

class MergedRuns {
 public:
  // With `skips_kernel`, time in the kernel counts for the function that entered it.
  MergedRuns(std::span<const MeasuredRun> before, std::span<const MeasuredRun> after,
             bool skips_kernel);

  const std::vector<MatchedFunction>& functions() const { return matches_.functions; }
  // By FunctionId of that run, an index into those.
  const std::vector<uint32_t>& MatchesOfBefore(size_t run) const {
    return matches_.of_run[after_runs_ + run];
  }
  const std::vector<uint32_t>& MatchesOfAfter(size_t run) const { return matches_.of_run[run]; }

  const std::vector<ComparedCall>& calls() const { return calls_; }
  RunTimes OwnTimes(uint32_t function) const { return TimesOf(function, &Cost::self); }
  RunTimes TotalTimes(uint32_t function) const { return TimesOf(function, &Cost::total); }
  // The own time of all the calls that are not marked.
  RunTimes TimesOutside(const std::vector<bool>& marked) const;

 private:
  struct Run {
    std::vector<Cost> costs;                              // by function; it may end early
    std::vector<std::pair<uint32_t, int64_t>> own_times;  // of calls
  };

  RunTimes TimesOf(uint32_t function, int64_t Cost::*time) const;

  size_t after_runs_;
  FunctionMatches matches_;
  std::vector<Run> runs_;  // AFTER's first, so that a function has its newer place
  std::vector<ComparedCall> calls_;
};

}  // namespace isoprof
