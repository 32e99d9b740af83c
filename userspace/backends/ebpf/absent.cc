// Stands in for the backend in a build without BPF, and says so.
#include "backends/ebpf/bpf_backend.h"
#include "backends/ebpf/diagnosis.h"

namespace isoprof {

std::vector<Finding> DiagnoseBpf() {
  return {{Finding::Level::kObstacle, "this build has no BPF backend",
           "it takes Linux on x86-64 or arm64, and -DISOPROF_BPF=ON"}};
}

Result<std::unique_ptr<Backend>> CreateBpfBackend(const BackendOptions&) {
  const Finding finding = DiagnoseBpf().front();
  return Error{finding.what + "; " + finding.cure};
}

}  // namespace isoprof
