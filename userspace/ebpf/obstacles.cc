#include "ebpf/obstacles.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "base/text.h"
#include "compat/file.h"

namespace isoprof {
namespace {

using Level = Finding::Level;

bool HasCapability(unsigned capability) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3]{};
  syscall(SYS_capget, &header, data);
  return (data[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}

// Capabilities count for BPF only in the initial user namespace, which maps every id to itself.
bool InUserNamespace() {
  const auto map = ReadWholeFile("/proc/self/uid_map");
  return map.ok() && map->find("4294967295") == std::string::npos;
}

Finding CheckPrivilege() {
  if (InUserNamespace()) {
    return {Level::kObstacle, "BPF cannot be used inside a user namespace",
            "record from the host, with sudo isoprof record -p PID"};
  }
  if (HasCapability(CAP_SYS_ADMIN) || (HasCapability(CAP_BPF) && HasCapability(CAP_PERFMON))) {
    return {Level::kFine, "this process may use BPF and perf timers"};
  }
  return {Level::kObstacle, "BPF needs root, or CAP_BPF and CAP_PERFMON",
          geteuid() == 0 ? "give this container those capabilities"
                         : "run it with sudo, or setcap cap_bpf,cap_perfmon+ep on the executable"};
}

Finding CheckKernel() {
  utsname system{};
  uname(&system);
  std::pair<int, int> version;
  std::sscanf(system.release, "%d.%d", &version.first, &version.second);
  const std::string what = "Linux " + Printable(system.release);
  if (version >= std::pair(5, 15)) return {Level::kFine, what};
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
  char self[16] = {};
  if (readlink("/proc/self", self, sizeof self - 1) > 0 && self == std::to_string(getpid())) {
    return {Level::kFine, "/proc shows this pid namespace"};
  }
  return {Level::kObstacle, "/proc is missing, or shows another pid namespace",
          "mount this namespace's own, as unshare --mount-proc does"};
}

}  // namespace

std::vector<Finding> CheckBpfPrerequisites() {
  return {CheckKernel(), CheckPrivilege(), CheckBtf(), CheckProc()};
}

}  // namespace isoprof
