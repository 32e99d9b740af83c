// What a run's times would have been if its cores had kept their usual speed. Programs differ in
// how much a shared core slows them, so the estimate needs other runs to confirm it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "profile/diff/run.h"

namespace isoprof {

// Sets the run's `usual_pace` and `steady_tree`, if its samples have a pace.
Status MeasurePace(const Profile& profile, const KeyOfFrame& key_of, MeasuredRun& run);
// What one of its samples would have weighed at that pace.
int64_t SteadyWeight(const Sample& sample, const MeasuredRun& run);

struct SteadyRuns {
  std::vector<MeasuredRun> before;
  std::vector<MeasuredRun> after;
};

// The runs with those times, all at the best usual speed of any. Nothing if one has no pace.
std::optional<SteadyRuns> AtSteadyPace(std::span<const MeasuredRun> before,
                                       std::span<const MeasuredRun> after);

// Whether the runs of each side agree far better at that speed, and are enough to show it.
bool ExplainsNoise(const SteadyRuns& steady, std::span<const MeasuredRun> before,
                   std::span<const MeasuredRun> after);

}  // namespace isoprof
