// Ruby as a runtime.
#include "base/text.h"
#include "runtimes/ruby/layout.h"
#include "runtimes/ruby/ruby_reader.h"

namespace isoprof {
namespace {

class RubyRuntime final : public Runtime {
 public:
  bool Claim(const RuntimeFile&, std::unique_ptr<Binary>& binary) const override {
    return binary->FindExport("ruby_version") && binary->FindExport("ruby_run_node");
  }

  std::shared_ptr<const RuntimeFacts> Learn(const RuntimeFile&,
                                            const Binary& binary) const override {
    return ruby::Build::Of(binary);
  }

  std::vector<Finding> Examine(const ExaminedRuntime& runtime) const override {
    return ExamineInterpreter(runtime, "methods and blocks with lines; ractors");
  }

  std::unique_ptr<VmReader> MakeReader(VmHost& host) override { return ruby::MakeRubyReader(host); }

  std::string_view TagOf(std::string_view function) const override {
    if (function == "gc_start" || function == "gc_continue" || function == "gc_rest") return kGcTag;
    return StartsWithAny(function, {"yjit::", "zjit::"}) ? kCompileTag : "";
  }

  bool survives_fork() const override { return true; }
};

}  // namespace

std::unique_ptr<Runtime> MakeRubyRuntime() { return std::make_unique<RubyRuntime>(); }

}  // namespace isoprof
