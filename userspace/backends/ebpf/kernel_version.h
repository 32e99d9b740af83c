// Which release of Linux a kernel is, whatever its distribution calls it.
#pragma once

#include <array>
#include <string_view>

namespace isoprof {

using KernelVersion = std::array<int, 3>;

// From uname's release and version, and Ubuntu's /proc/version_signature, which may be empty.
KernelVersion UpstreamVersion(std::string_view release, std::string_view version,
                              std::string_view signature);

KernelVersion RunningKernel();

// With CONFIG_HARDENED_USERCOPY, these take a lock to copy user memory. A tick that does so while
// its CPU holds that lock never returns.
bool CanFreezeOnCopy(KernelVersion version);

}  // namespace isoprof
