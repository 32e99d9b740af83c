#include "ebpf/diagnosis.h"

#include <algorithm>
#include <cstdlib>

#include "base/units.h"
#include "compat/file.h"
#include "ebpf/bpf_backend.h"
#include "ebpf/cpu_timer.h"
#include "ebpf/obstacles.h"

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

Finding CheckKernelSymbols() {
  std::string start(64 << 10, '\0');
  const auto file = File::Open("/proc/kallsyms");
  const auto count = file.ok() ? file->ReadAt(0, start) : Result<size_t>(size_t{0});
  // Hidden addresses read as zeros; shown ones lie at the top of the address space.
  if (count.ok() && start.find("\nff") != std::string::npos) {
    return {Level::kFine, "kernel frames can be named"};
  }
  return {Level::kLimit, "kernel addresses are hidden, so kernel frames show as [kernel]",
          "run as root or add CAP_SYSLOG; kernel.kptr_restrict must be below 2"};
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
  findings.insert(findings.end(), {TryBackend(), CheckKernelSymbols(), CheckRate()});
  return findings;
}

}  // namespace isoprof
