// Steps out of the functions of Go's runtime that switch between a goroutine's stack and its
// thread's, on x86-64.
#pragma once

#include "runtimes/go/tick.h"

namespace isoprof::go {

// `at` is in `function`, of a program with a table, whose addresses have `bias` added.
PointerStep StepOutOfSwitch(const Program& program, uint64_t bias, const Function& function,
                            const Capture& capture, const Tick& tick, bool is_leaf, Cursor& at);

}  // namespace isoprof::go
