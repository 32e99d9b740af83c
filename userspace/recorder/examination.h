// What `isoprof doctor -p` says of a running process. It reads the process's files on the calling
// thread, and samples nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/finding.h"

namespace isoprof {

struct Examination {
  uint32_t pid = 0;
  std::string name;
  std::vector<Finding> findings;
};

// Fails for an id that `record -p` would refuse.
Result<Examination> ExamineProcess(uint32_t pid, bool has_bpf);

}  // namespace isoprof
