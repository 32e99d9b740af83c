// Says which function of a stack an event loop has called.
#pragma once

#include <vector>

#include "profile/profile.h"

namespace isoprof {

constexpr FunctionId kNoCallback = 0;
constexpr FunctionId kAnyCallback = ~FunctionId{0};  // the stack lacks its root

// By stack: below any loop that is a script, the outermost function of the program's own scripts,
// or failing that the outermost script function.
std::vector<FunctionId> CallbacksOf(const ProfileTables& tables);

}  // namespace isoprof
