#include "backends/ebpf/obstacles.h"

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <optional>
#include <string>

#include "backends/ebpf/kernel_version.h"
#include "base/text.h"
#include "compat/file.h"
#include "compat/linux/capabilities.h"
#include "compat/posix/owners.h"
#include "compat/process.h"
#include "compat/this_process.h"

namespace isoprof {
namespace {

using Level = Finding::Level;

// Capabilities count for BPF only in the initial user namespace, which maps every id to itself.
bool InUserNamespace() {
  const auto map = ReadWholeFile("/proc/self/uid_map");
  return map.ok() && map->find("4294967295") == std::string::npos;
}

// The value of kernel.perf_event_paranoid, if it is one of those that distributions have added.
std::optional<std::string> ExtraParanoia() {
  const auto text = ReadWholeFile("/proc/sys/kernel/perf_event_paranoid");
  if (!text.ok() || std::strtol(text->c_str(), nullptr, 10) <= 2) return std::nullopt;
  return std::string(Trim(*text));
}

// Kernels differ in what those values demand, so only trying can tell.
bool RefusesPerfEvents() {
  perf_event_attr attributes{
      .type = PERF_TYPE_SOFTWARE, .size = sizeof attributes, .config = PERF_COUNT_SW_DUMMY};
  const UniqueFd event(
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  return !event.valid() && errno == EACCES;
}

Finding CheckCapabilities() {
  const bool has_both = HasCapability(CAP_BPF) && HasCapability(CAP_PERFMON);
  const std::optional<std::string> paranoia = ExtraParanoia();
  if (HasCapability(CAP_SYS_ADMIN) || (has_both && !(paranoia && RefusesPerfEvents())))
    return {Level::kFine, "this process may use BPF and perf timers"};
  const std::string sysctl = "sysctl kernel.perf_event_paranoid=2";
  const bool is_root = geteuid() == 0;
  if (has_both) {
    return {Level::kObstacle,
            "kernel.perf_event_paranoid is " + *paranoia +
                ", at which this kernel gives perf timers only to CAP_SYS_ADMIN",
            is_root ? "give this container that capability, or run " + sysctl + " on its host"
                    : "run it with sudo, or run sudo " + sysctl};
  }
  std::string cure = is_root ? "give this container those capabilities"
                             : "run it with sudo, or setcap cap_bpf,cap_perfmon+ep on a copy that "
                               "only trusted users may run";
  if (paranoia) cure += ". On Debian and Ubuntu, those two also take " + sysctl;
  return {Level::kObstacle, "BPF needs root, or CAP_BPF and CAP_PERFMON", cure};
}

Finding CheckPrivilege() {
  if (InUserNamespace()) {
    return {Level::kObstacle, "BPF cannot be used inside a user namespace",
            "record from the host, with sudo isoprof record -p PID"};
  }
  const auto lockdown = ReadWholeFile("/sys/kernel/security/lockdown");
  if (lockdown.ok() && lockdown->find("[confidentiality]") != std::string::npos) {
    return {Level::kObstacle, "the kernel is locked down, and lets BPF read none of its memory",
            "boot with lockdown=integrity"};
  }
  return CheckCapabilities();
}

Finding CheckKernel() {
  utsname system{};
  uname(&system);
  const KernelVersion version = RunningKernel();
  const std::string what = "Linux " + Printable(system.release);
  if (CanFreezeOnCopy(version) && TrustedEnvironment("ISOPROF_KERNEL_IS_PATCHED") != "1") {
    return {Level::kObstacle, what + " can freeze when BPF copies a stack",
            "use Linux 6.1.36, or 6.3.10 or later. If yours has the patch \"mm: Fix "
            "copy_from_user_nofault()\", run sudo ISOPROF_KERNEL_IS_PATCHED=1 isoprof"};
  }
  if (version >= KernelVersion{5, 15, 0}) return {Level::kFine, what};
  // Vendors backport what is needed, so only loading can tell.
  return {Level::kLimit, what + " may lack BPF features that isoprof uses",
          "use Linux 5.15 or later"};
}

Finding CheckBtf() {
  if (access("/sys/kernel/btf/vmlinux", R_OK) == 0) return {Level::kFine, "the kernel has BTF"};
  return {Level::kObstacle, "the kernel's type information, /sys/kernel/btf/vmlinux, is missing",
          "mount /sys, or use a kernel built with CONFIG_DEBUG_INFO_BTF=y"};
}

Finding CheckProc() {
  return ObstacleToSeeingProcesses().value_or(
      Finding{Level::kFine, "/proc shows this pid namespace"});
}

// libbpf takes a probe that fails for want of a descriptor to mean that a feature is missing.
Finding CheckDescriptors() {
  const auto needed = static_cast<rlim_t>(64 + sysconf(_SC_NPROCESSORS_ONLN));
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed)
    return {Level::kFine, "there are descriptors for a timer on each CPU"};
  return {Level::kObstacle, "BPF takes up to " + std::to_string(needed) + " descriptors",
          "raise `ulimit -n`"};
}

}  // namespace

std::vector<Finding> CheckBpfPrerequisites() {
  return {CheckKernel(), CheckPrivilege(), CheckBtf(), CheckProc(), CheckDescriptors()};
}

}  // namespace isoprof
