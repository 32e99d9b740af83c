// Says which of the functions that share a change a reader would look at first.
#pragma once

#include "profile/diff/matching.h"

namespace isoprof {

// 2 for the program's scripts, 1 for its native code, and 0 for what is a library's or only starts
// the program.
int OwnRank(const MatchedFunction& function);

}  // namespace isoprof
