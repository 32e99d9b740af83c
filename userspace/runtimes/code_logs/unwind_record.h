// The unwind rules that a jitdump gives for one function, as a small .eh_frame.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "unwind/rule.h"

namespace isoprof {

struct CodeRule {
  uint32_t offset = 0;  // in the code, from which on it holds
  FrameRule rule;
};

// By offset. `table` is untrusted. There are none if it is damaged, has other than one function, or
// needs an expression.
std::vector<CodeRule> ReadUnwindRecord(std::string_view table);

// Null if there are none.
const FrameRule* RuleAtOffset(const std::vector<CodeRule>& rules, uint64_t offset);

}  // namespace isoprof
