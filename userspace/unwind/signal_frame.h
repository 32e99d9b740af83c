// Steps out of the code that a Linux signal handler returns to on arm64 and riscv64. That code is
// the kernel's, and has no rule, or one that restores nothing. The frame that the kernel saved on
// the stack is part of its ABI, so it is recognized by its contents.
#pragma once

#include "model/arch.h"
#include "unwind/frame_pointer.h"
#include "unwind/machine.h"
#include "unwind/rule.h"

namespace isoprof {

// The rule that restores the interrupted registers, or null if no signal frame lies at `at.sp`.
const FrameRule* KernelSignalRule(Arch arch, const StackCopy& stack, const Cursor& at);

}  // namespace isoprof
