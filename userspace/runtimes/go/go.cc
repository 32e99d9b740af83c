// Go as a runtime.
#include "base/text.h"
#include "runtimes/go/go_binary.h"
#include "runtimes/go/go_reader.h"

namespace isoprof {
namespace {

class GoRuntime final : public Runtime {
 public:
  bool Claim(const RuntimeFile&, std::unique_ptr<Binary>& binary) const override {
    std::shared_ptr<const go::Program> program = go::Program::Of(*binary);
    if (!program) return false;
    binary = std::make_unique<go::GoBinary>(std::move(binary), std::move(program));
    return true;
  }

  std::shared_ptr<const RuntimeFacts> Learn(const RuntimeFile&,
                                            const Binary& binary) const override {
    return static_cast<const go::GoBinary&>(binary).program();
  }

  std::vector<Finding> Examine(const ExaminedRuntime& runtime) const override {
    using enum Finding::Level;
    const auto& program = static_cast<const go::Program&>(*runtime.facts);
    if (program.shortcoming.empty())
      return {{kFine,
               program.name +
                   ": functions with lines and inlined calls; goroutines, labels and the tag GC"}};
    return {{kLimit,
             program.name + (program.functions ? " has no goroutines: " : " cannot be read: ") +
                 program.shortcoming,
             "for whole stacks with names, do not strip it"}};
  }

  std::unique_ptr<VmReader> MakeReader(VmHost& host) override { return go::MakeGoReader(host); }

  std::string_view TagOf(std::string_view function) const override {
    const bool collects = StartsWithAny(
        function,
        {"runtime.gcBgMarkWorker", "runtime.gcAssistAlloc", "runtime.gcStart", "runtime.gcMarkDone",
         "runtime.gcMarkTermination", "runtime.bgsweep", "runtime.bgscavenge", "runtime.sweepone",
         "runtime.(*sweepLocked).sweep", "runtime.wbBufFlush"});
    return collects ? kGcTag : "";
  }
};

}  // namespace

std::unique_ptr<Runtime> MakeGoRuntime() { return std::make_unique<GoRuntime>(); }

}  // namespace isoprof
