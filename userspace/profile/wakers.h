// Who ended the waits of a profile, and in what code. Names are views into the profile.
#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "profile/summary.h"
#include "profile/wakes.h"

namespace isoprof {

constexpr std::string_view kInterruptWaker = "[interrupt]";

// The blocked time under one function, which one function of one thread has ended.
struct WakerRow {
  std::string_view name;  // of the thread, or else kInterruptWaker or kUnknownOwner
  Cost cost;
  FunctionId blocked_in = 0;
  Wake waker;                // with the stack that ended the most time
  bool is_repeated = false;  // it stands for several waits of one thread
};

// Heaviest first.
Result<std::vector<WakerRow>> SummarizeWakers(const Profile& profile);
// The stacks of the wakers, each with the time of the waits that it ended.
Result<CallTree> BuildTreeOfWakers(const Profile& profile, Recursion recursion);

// The name that a row of this wake has. `wake` may be null.
std::string_view NameOfWaker(const ProfileTables& tables, const Wake* wake);
// The functions of a stack that are a program's own, the innermost first: its own scripts, or else
// those of a library, or else what is not the kernel or a standard library. Without any, it gives
// all.
std::vector<FunctionId> OwnFunctions(const ProfileTables& tables, StackId stack);

}  // namespace isoprof
