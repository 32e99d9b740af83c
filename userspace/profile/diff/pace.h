// What a run's times would have been if its cores had kept their usual speed. The estimate is too
// rough to show, and serves only to doubt a change that a slow core could explain.
#pragma once

#include <cstdint>
#include <vector>

#include "profile/diff/run.h"

namespace isoprof {

// Sets the run's `usual_pace` and `steady_tree`, if its samples have a pace.
Status MeasurePace(const Profile& profile, const KeyOfFrame& key_of, MeasuredRun& run);

// The run with those times, at the usual speed of `other` if that is clearly higher.
MeasuredRun AtSteadyPace(const MeasuredRun& run, const MeasuredRun& other);

}  // namespace isoprof
