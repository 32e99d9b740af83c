// Dart as a runtime.
#include "base/text.h"
#include "runtimes/dart/dart_files.h"
#include "runtimes/dart/dart_reader.h"

namespace isoprof {
namespace {

class DartRuntime final : public Runtime {
 public:
  void Prepare(Launch& launch) override { added_ = dart::PrepareDart(launch); }

  bool Claim(const RuntimeFile& file, std::unique_ptr<Binary>& binary) const override {
    return dart::OpenDartFile(file, binary);
  }

  std::shared_ptr<const RuntimeFacts> Learn(const RuntimeFile&,
                                            const Binary& binary) const override {
    return dart::VmFile::Of(binary);
  }

  std::vector<Finding> Examine(const ExaminedRuntime& vm) const override {
    using enum Finding::Level;
    const auto* file = static_cast<const dart::VmFile*>(vm.facts);
    if (!file || file->arch != Arch::kX86_64) {
      return {{kLimit, "a Dart that cannot be read: names for compiled code, and no isolates",
               std::string("for the JIT's names, start it with ") + dart::kMapFlag}};
    }
    if (const auto memory = vm.files.OpenMemory(vm.pid); !memory.ok())
      return {{kLimit, "Dart cannot be read: " + memory.error().message, "run isoprof with sudo"}};
    return {{kFine, std::string(file->has_jit ? "Dart's JIT" : "compiled Dart") +
                        ": functions with lines and inlined calls; isolates, VM tags and user "
                        "tags. Its layout is checked at the first sample of an isolate"},
            {kLimit, "a Dart that already runs gives no timeline, and no idle time",
             "launch it with `isoprof record -- dart ...`"}};
  }

  std::unique_ptr<VmReader> MakeReader(VmHost& host) override {
    return dart::MakeDartReader(host, added_);
  }

  std::string_view TagOf(std::string_view function) const override {
    if (StartsWithAny(function, {"dart::Heap::Collect", "dart::ScavengerTask::",
                                 "dart::ParallelScavengerTask::", "dart::ParallelMarkTask::",
                                 "dart::ConcurrentMarkTask::", "dart::ConcurrentSweeperTask::",
                                 "dart::ParallelSweepTask::", "dart::CompactorTask::",
                                 "dart::PrologueTask::", "dart::EpilogueTask::"}))
      return kGcTag;
    return StartsWithAny(function, {"dart::CompileFunctionHelper", "dart::Compiler::Compile"})
               ? kCompileTag
               : "";
  }

  bool generates_code_of_files() const override { return true; }

 private:
  dart::DartAdditions added_;
};

}  // namespace

std::unique_ptr<Runtime> MakeDartRuntime() { return std::make_unique<DartRuntime>(); }

}  // namespace isoprof
