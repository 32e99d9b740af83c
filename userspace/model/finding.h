// One thing that `isoprof doctor` found out about a backend.
#pragma once

#include <string>

namespace isoprof {

struct Finding {
  enum class Level { kFine, kLimit, kObstacle };
  Level level = Level::kFine;
  std::string what;
  std::string cure;  // empty if all is fine
};

}  // namespace isoprof
