// CPython as a runtime.
#include "runtimes/cpython/layout.h"
#include "runtimes/cpython/python_reader.h"

namespace isoprof {
namespace {

class PythonRuntime final : public Runtime {
 public:
  bool Claim(const RuntimeFile&, std::unique_ptr<Binary>& binary) const override {
    return binary->FindExport("PyEval_EvalCode").has_value();
  }

  std::shared_ptr<const RuntimeFacts> Learn(const RuntimeFile&,
                                            const Binary& binary) const override {
    return cpython::Build::Of(binary);
  }

  std::vector<Finding> Examine(const ExaminedRuntime& python) const override {
    return ExamineInterpreter(python,
                              "functions with lines; interpreters, threads' names and VM tags");
  }

  std::unique_ptr<VmReader> MakeReader(VmHost& host) override {
    return cpython::MakePythonReader(host);
  }

  // Where there is no GIL, nothing else tells which thread collects.
  std::string_view TagOf(std::string_view function) const override {
    return function == "gc_collect_main" || function == "_PyGC_Collect" ? kGcTag : "";
  }

  bool survives_fork() const override { return true; }
};

}  // namespace

std::unique_ptr<Runtime> MakePythonRuntime() { return std::make_unique<PythonRuntime>(); }

}  // namespace isoprof
