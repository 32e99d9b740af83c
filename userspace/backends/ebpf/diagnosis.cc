#include "backends/ebpf/diagnosis.h"

#include <algorithm>
#include <cstdlib>

#include "backends/ebpf/bpf_backend.h"
#include "backends/ebpf/cpu_timer.h"
#include "backends/ebpf/obstacles.h"
#include "base/units.h"

namespace isoprof {
namespace {

using Level = Finding::Level;

Finding TryBackend() {
  const auto backend = CreateBpfBackend({});
  if (backend.ok()) return {Level::kFine, "the BPF programs load, and each CPU gives a timer"};
  return {Level::kObstacle, backend.error().message,
          "if the message names no cure, check that no seccomp filter or security module forbids "
          "bpf() and perf_event_open(), and that the kernel is not locked down"};
}

Finding CheckRate() {
  const uint32_t cap = KernelRateCap();
  const std::string what = "rates up to " + FormatCount(cap) + " Hz";
  if (cap >= BackendOptions().rate_hz) return {Level::kFine, what};
  return {Level::kLimit, "only " + what, "raise kernel.perf_event_max_sample_rate"};
}

}  // namespace

std::vector<Finding> DiagnoseBpf() {
  std::vector<Finding> findings = CheckBpfPrerequisites();
  const auto is_obstacle = [](const Finding& finding) { return finding.level == Level::kObstacle; };
  if (std::any_of(findings.begin(), findings.end(), is_obstacle)) return findings;
  findings.insert(findings.end(), {TryBackend(), CheckRate()});
  return findings;
}

}  // namespace isoprof
