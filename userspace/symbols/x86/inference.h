// Works out an unwind rule from x86-64 code that has none, as musl and hand-written assembly have
// it. It follows the code to a return, or from the function's start, and gives nothing unless it
// can account for all that happens to the stack pointer on the way.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "unwind/rule.h"

namespace isoprof {

// Gives fewer bytes where the code ends.
using InstructionSource = std::function<std::string(uint64_t address, uint64_t size)>;

// For a thread that is about to run the instruction at `address`.
std::optional<FrameRule> InferX86Rule(const InstructionSource& read, uint64_t address,
                                      std::optional<uint64_t> function_start);

// For a frame whose callee returns to `address`. Nothing unless a call comes before that.
std::optional<FrameRule> InferX86RuleOfCall(const InstructionSource& read, uint64_t address,
                                            std::optional<uint64_t> function_start);

}  // namespace isoprof
