#include "runtimes/runtime.h"

namespace isoprof {

// Each stands in its runtime's folder.
std::unique_ptr<Runtime> MakeNodeRuntime(), MakeDartRuntime(), MakeJavaRuntime(),
    MakePythonRuntime(), MakeGoRuntime(), MakeRubyRuntime(), MakeLuaRuntime(), MakeUnreadRuntime();

std::vector<std::unique_ptr<Runtime>> AllRuntimes() {
  std::vector<std::unique_ptr<Runtime>> runtimes;
  for (const auto make : {MakeNodeRuntime, MakeDartRuntime, MakeJavaRuntime, MakePythonRuntime,
                          MakeGoRuntime, MakeRubyRuntime, MakeLuaRuntime, MakeUnreadRuntime})
    runtimes.push_back(make());
  return runtimes;
}

}  // namespace isoprof
