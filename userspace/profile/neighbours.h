// Splits the time in and under one function by its callers, or by what it calls. A sample counts
// once, at the function's innermost frame, so the rows add up to the function's total.
#pragma once

#include <vector>

#include "base/result.h"
#include "profile/summary.h"

namespace isoprof {

enum class Neighbours : uint8_t { kCallers, kCallees };

// Heaviest first. Among the callees, the function's own time has a row for each line, with the
// function itself as its code. Time without a caller is the row [root].
Result<std::vector<SummaryRow>> SummarizeNeighbours(const Profile& profile, FunctionId function,
                                                    Neighbours which);

}  // namespace isoprof
