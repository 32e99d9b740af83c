// Lua as a runtime.
#include "runtimes/lua/layout.h"
#include "runtimes/lua/lua_reader.h"

namespace isoprof {
namespace {

class LuaRuntime final : public Runtime {
 public:
  bool Claim(const RuntimeFile&, std::unique_ptr<Binary>& binary) const override {
    return binary->FindSymbol("lua_ident") && binary->FindSymbol("lua_newstate");
  }

  std::shared_ptr<const RuntimeFacts> Learn(const RuntimeFile&,
                                            const Binary& binary) const override {
    return lua::Build::Of(binary);
  }

  std::vector<Finding> Examine(const ExaminedRuntime& runtime) const override {
    return ExamineInterpreter(runtime,
                              "functions with lines, coroutines under their resumers; states");
  }

  std::unique_ptr<VmReader> MakeReader(VmHost& host) override { return lua::MakeLuaReader(host); }

  bool survives_fork() const override { return true; }
};

}  // namespace

std::unique_ptr<Runtime> MakeLuaRuntime() { return std::make_unique<LuaRuntime>(); }

}  // namespace isoprof
