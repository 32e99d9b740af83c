// Evaluates the DWARF expressions that unwind rules use. They come from untrusted files.
#pragma once

#include <cstdint>
#include <optional>

#include "unwind/machine.h"
#include "unwind/rule.h"

namespace isoprof {

// Nothing if it needs what is not known, is malformed, or takes over 256 steps or 32 stack entries.
std::optional<uint64_t> Evaluate(const Expression& expression, const Registers& registers,
                                 const StackCopy& stack, std::optional<uint64_t> cfa);

}  // namespace isoprof
