// How a system call says that a signal ended its wait.
#pragma once

#include <mach/kern_return.h>
#include <mach/message.h>

#include <cerrno>
#include <cstdint>

namespace isoprof::signal_safe {

// A capture has no carry flag to tell an error from a result, so a call that merely returns one of
// these numbers passes for interrupted too. Its time then goes to the next sample.
constexpr bool MeansInterrupted(uint64_t result) {
  const auto code = static_cast<int32_t>(result);
  return code == EINTR || code == -EINTR || code == KERN_ABORTED || code == MACH_RCV_INTERRUPTED;
}

}  // namespace isoprof::signal_safe
