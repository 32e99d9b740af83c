// Stands in for the backend in a build without BPF, and says why. cmake/ChooseBpf.cmake gives
// the cause and the cure.
#include "backends/ebpf/bpf_backend.h"
#include "backends/ebpf/diagnosis.h"

namespace isoprof {

std::vector<Finding> DiagnoseBpf() {
  return {{Finding::Level::kObstacle, "this build has no BPF backend: " ISOPROF_NO_BPF_CAUSE,
           ISOPROF_NO_BPF_CURE}};
}

Result<std::unique_ptr<Backend>> CreateBpfBackend(const BackendOptions&) {
  const Finding finding = DiagnoseBpf().front();
  return Error{finding.what + "; " + finding.cure};
}

}  // namespace isoprof
