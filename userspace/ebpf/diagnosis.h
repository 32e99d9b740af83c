// Why the BPF backend can or cannot run here, found by trying it.
#pragma once

#include <string>
#include <vector>

namespace isoprof {

struct Finding {
  enum class Level { kFine, kLimit, kObstacle };
  Level level = Level::kFine;
  std::string what;
  std::string cure;  // empty if all is fine
};

// The backend runs if, and only if, there is no obstacle.
std::vector<Finding> DiagnoseBpf();

}  // namespace isoprof
