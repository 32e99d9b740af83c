// Finds the calls that explain a change.
//
// A caller has all of its callee's change, and unchanged time besides. A callee has only a part. So
// the best explanation is the function that has the most of the change in the least time, which the
// deviance of its two times measures. Where functions tie, as a wrapper and what it wraps do, the
// program's own code wins over a library's, and then the deepest.
#pragma once

#include <cstdint>
#include <vector>

#include "profile/diff/call_sums.h"
#include "profile/diff/matching.h"
#include "profile/diff/noise.h"

namespace isoprof {

struct Cause {
  uint32_t function = 0;
  double excess = 0;  // the part of its change that reaches the whole run
};

struct Explanation {
  std::vector<Cause> causes;       // all slower, or all faster
  std::vector<bool> is_explained;  // by call: whether it is one of those, or under one
};

// `totals` has the judgement of each function's total time. `speeds` are the least and the most
// that the machine alone may have multiplied times by.
Explanation FindCauses(const std::vector<ComparedCall>& calls,
                       const std::vector<MatchedFunction>& functions,
                       const std::vector<Judgement>& totals, Verdict whole,
                       std::pair<double, double> speeds);

}  // namespace isoprof
