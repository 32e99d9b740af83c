// Java's HotSpot as a runtime.
#include "base/text.h"
#include "runtimes/hotspot/java_reader.h"
#include "runtimes/hotspot/layout.h"
#include "runtimes/survey/cached_memory.h"

namespace isoprof {
namespace {

class JavaRuntime final : public Runtime {
 public:
  void Prepare(Launch& launch) override { added_ = hotspot::PrepareJava(launch); }

  bool Claim(const RuntimeFile& file, std::unique_ptr<Binary>&) const override {
    return BaseName(file.path) == "libjvm.so";
  }

  std::shared_ptr<const RuntimeFacts> Learn(const RuntimeFile&,
                                            const Binary& binary) const override {
    return hotspot::Exports::Of(binary);
  }

  std::vector<Finding> Examine(const ExaminedRuntime& java) const override {
    using enum Finding::Level;
    const auto* exports = static_cast<const hotspot::Exports*>(java.facts);
    const std::string logs = std::string("start it with ") + hotspot::kFrameFlag +
                             ", and run `jcmd PID Compiler.perfmap` before the recording ends";
    if (!exports) return {{kLimit, "a Java that does not describe itself: native frames", logs}};
    const auto source = java.files.OpenMemory(java.pid);
    if (!source.ok())
      return {{kLimit, "Java cannot be read: " + source.error().message, "run isoprof with sudo"}};
    TargetMemory memory = Cached(*source);
    const hotspot::Vm vm = hotspot::ReadVm(memory, *exports, BiasOf(exports->text, java.mapping));
    if (vm.name.empty()) return {{kFine, "Java, whose VM has not started"}};
    if (!vm.layout) return {{kLimit, vm.name + " cannot be read: " + vm.why_unreadable, logs}};
    std::vector<Finding> findings = {
        {kFine, vm.name + ": methods with lines and inlined calls; threads' names and VM tags"}};
    if (!vm.layout->knows_all_positions) {
      findings.push_back({kLimit, "inlined methods and lines are known to the nearest safepoint",
                          std::string("start it with ") + hotspot::kPositionFlags});
    }
    return findings;
  }

  std::unique_ptr<VmReader> MakeReader(VmHost& host) override {
    return hotspot::MakeJavaReader(host, added_);
  }

  // The collectors' and compilers' own threads are known by their names.
  std::string_view TagOf(std::string_view function) const override {
    if (function == "JavaCalls::call_helper") return "Java";
    const bool collects =
        function.ends_with("::doit") &&
        StartsWithAny(function, {"VM_G1", "VM_GenCollect", "VM_Serial", "VM_Parallel", "VM_CGC",
                                 "VM_CMS", "VM_Z", "VM_X", "VM_Shenandoah", "VM_CollectFor"});
    return collects ? kGcTag : "";
  }

  bool generates_code_of_files() const override { return true; }

 private:
  hotspot::JavaAdditions added_;
};

}  // namespace

std::unique_ptr<Runtime> MakeJavaRuntime() { return std::make_unique<JavaRuntime>(); }

}  // namespace isoprof
