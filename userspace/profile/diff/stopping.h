// When `compare` may stop early. Each look at the runs so far is a chance for a false alarm, so the
// looks are few, fixed in advance, and each is held to a stricter standard than the last one is.
#pragma once

#include <cstddef>
#include <optional>

#include "profile/diff/diff.h"

namespace isoprof {

// There are 14 looks at most, which together add 0.4% to the chance of a false alarm.
constexpr double kFalseAlarmOfLook = 0.0003;

// After 4 runs a side, and then after each half as many again.
bool IsTimeToLook(size_t runs);

// For a comparison that was made with kFalseAlarmOfLook.
bool IsClear(const ProfileDiff& diff, std::optional<double> limit);

}  // namespace isoprof
