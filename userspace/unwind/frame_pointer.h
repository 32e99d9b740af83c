// Steps out of code that has no unwind rule. A frame pointer may be junk or not yet set up, so
// each step is checked, and refused rather than guessed.
#pragma once

#include <cstdint>

#include "compat/host_arch.h"
#include "model/capture.h"
#include "unwind/code_map.h"
#include "unwind/machine.h"

namespace isoprof {

// Follows the frame record at `at.fp`.
PointerStep StepOutOfCaller(const Capture& capture, const StackCopy& stack, CodeMap& code,
                            Cursor& at);

// The same for the interrupted function, which may not have built a frame.
PointerStep StepOutOfLeaf(const Capture& capture, const StackCopy& stack, CodeMap& code,
                          Cursor& at);

// Removes arm64's pointer authentication code.
constexpr uint64_t CodeAddressMask(Arch arch) {
  return arch == Arch::kArm64 ? (uint64_t{1} << kArm64AddressBits) - 1 : ~uint64_t{0};
}

}  // namespace isoprof
