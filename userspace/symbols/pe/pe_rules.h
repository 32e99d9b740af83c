// Turns the x64 unwind information of a PE file into rules. It belongs to one thread.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "symbols/pe/function_table.h"
#include "symbols/pe/pe_file.h"
#include "unwind/rule.h"

namespace isoprof {

class PeRules {
 public:
  PeRules(const PeFile& file, std::string_view path);

  std::optional<FrameRule> Find(uint64_t address) const;

 private:
  const PeFile& file_;
  FunctionTable functions_;
  std::vector<uint64_t> roots_;  // the functions at which the kernel starts a thread
};

}  // namespace isoprof
