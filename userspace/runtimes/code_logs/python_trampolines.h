// CPython's -X perf and -X perf_jit run each function through a copy of one tiny piece of code. In
// 3.12 and early 3.13 that keeps no frame pointer, and a perf map has no unwind rules. A jitdump
// has them, but CPython holds back its end, which tells of the newest functions.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtimes/code_logs/code_log.h"

namespace isoprof {

class PythonTrampolines {
 public:
  // Gives `code` its rules, if it is such a trampoline.
  void Complete(LoggedCode& code);
  // For an address that no log has told of yet. Null unless it lies in the copies that follow the
  // last one, which are already in place.
  const FrameRule* RuleOfUnlogged(uint64_t address) const;

 private:
  uint64_t last_start_ = 0;
  uint64_t stride_ = 0;
  std::shared_ptr<const std::vector<CodeRule>> last_rules_;
};

}  // namespace isoprof
