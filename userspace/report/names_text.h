// How a summary says which frames have no names.
#pragma once

#include <string>
#include <vector>

#include "profile/frame_census.h"

namespace isoprof {

// A line for each of the few places that hold at least a hundredth of all frames.
std::vector<std::string> DescribeUnnamed(const FrameCounts& counts);

}  // namespace isoprof
