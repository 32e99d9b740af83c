#include "backends/ebpf/kernel_version.h"

#include <sys/utsname.h>

#include <cstdio>
#include <string>
#include <vector>

#include "base/text.h"
#include "compat/file.h"

namespace isoprof {

KernelVersion UpstreamVersion(std::string_view release, std::string_view version,
                              std::string_view signature) {
  // The release of these two ends in ".0" at every patch level.
  constexpr std::string_view kDebian = " Debian ";
  if (const size_t at = version.find(kDebian); at != std::string_view::npos)
    release = version.substr(at + kDebian.size());
  if (const std::vector<std::string_view> words = Split(signature, " \n"); !words.empty())
    release = words.back();
  KernelVersion numbers{};
  std::sscanf(std::string(release).c_str(), "%d.%d.%d", numbers.data(), &numbers[1], &numbers[2]);
  return numbers;
}

KernelVersion RunningKernel() {
  utsname system{};
  uname(&system);
  const Result<std::string> signature = ReadWholeFile("/proc/version_signature");
  return UpstreamVersion(system.release, system.version, signature.ok() ? *signature : "");
}

bool CanFreezeOnCopy(KernelVersion version) {
  return (version >= KernelVersion{5, 19, 0} && version < KernelVersion{6, 1, 36}) ||
         (version >= KernelVersion{6, 2, 0} && version < KernelVersion{6, 3, 10});
}

}  // namespace isoprof
