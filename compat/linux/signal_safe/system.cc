#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <ctime>

#include "compat/signal_safe.h"

namespace isoprof::signal_safe {

uint32_t CurrentTid() { return syscall(SYS_gettid); }
uint16_t CurrentCpu() { return sched_getcpu(); }

int64_t MonotonicNow() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * int64_t{1'000'000'000} + time.tv_nsec;
}

Sender SenderOf(const siginfo_t& info, const void* token) {
  return info.si_code == SI_QUEUE && info.si_value.sival_ptr == token ? Sender::kInterrupter
                                                                      : Sender::kOther;
}

uint64_t GuessStackTop(uint64_t address) {
  // The kernel's random bytes lie just above the initial stack, and C libraries keep a thread's
  // control block at the top of its own.
  const uint64_t tops[] = {getauxval(AT_RANDOM), reinterpret_cast<uint64_t>(pthread_self())};
  uint64_t distance = uint64_t{64} << 20;
  uint64_t nearest = 0;
  for (const uint64_t top : tops) {
    if (top - address >= distance) continue;
    distance = top - address;
    nearest = top;
  }
  return nearest;
}

size_t CopyOrStop(void* to, uint64_t from, size_t size) {
  const iovec local{to, size};
  const iovec remote{reinterpret_cast<void*>(from), size};
  const long count = syscall(SYS_process_vm_readv, CurrentTid(), &local, 1, &remote, 1, 0);
  return count < 0 ? 0 : count;
}

}  // namespace isoprof::signal_safe
