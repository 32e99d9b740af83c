// The unwind rules that a jitdump gives for one function, as a small .eh_frame.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "runtimes/jit_code.h"

namespace isoprof {

// By offset. `table` is untrusted. There are none if it is damaged, has other than one function, or
// needs an expression.
std::vector<CodeRule> ReadUnwindRecord(std::string_view table);

// Null if there are none.
const FrameRule* RuleAtOffset(const std::vector<CodeRule>& rules, uint64_t offset);

}  // namespace isoprof
