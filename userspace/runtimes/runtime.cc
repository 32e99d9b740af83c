#include "runtimes/runtime.h"

#include "runtimes/adapters.h"

namespace isoprof {

std::vector<std::unique_ptr<Runtime>> AllRuntimes() {
  std::vector<std::unique_ptr<Runtime>> runtimes;
  for (const auto make : {MakeNodeRuntime, MakeDartRuntime, MakeJavaRuntime})
    runtimes.push_back(make());
  return runtimes;
}

}  // namespace isoprof
