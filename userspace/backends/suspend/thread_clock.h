// The best clock that this system has of a thread's CPU time. It belongs to one thread.
#pragma once

#include <cstdint>

#include "compat/ticks.h"
#include "compat/windows/win32.h"

namespace isoprof {

class ThreadClock {
 public:
  ThreadClock() {
    ULONG64 cycles = 0;
    is_exact_ = std::string_view(kCycleCounterName) == "tsc" &&
                QueryThreadCycleTime(GetCurrentThread(), &cycles);
  }

  // If not, it moves by whole ticks of the scheduler, of 10 ms or more.
  bool is_exact() const { return is_exact_; }

  // In units of its own; 0 after a failure.
  uint64_t Read(HANDLE thread) const {
    if (ULONG64 cycles = 0; is_exact_) return QueryThreadCycleTime(thread, &cycles) ? cycles : 0;
    FILETIME created, ended, kernel, user;
    if (!GetThreadTimes(thread, &created, &ended, &kernel, &user)) return 0;
    return NanosecondsOf(kernel) + NanosecondsOf(user);
  }

  // Cycles come at the steady rate of the cycle counter, which is measured over this clock's life.
  int64_t Nanoseconds(uint64_t units) const {
    if (!is_exact_) return static_cast<int64_t>(units);
    return static_cast<int64_t>(static_cast<double>(units) *
                                static_cast<double>(MonotonicNow() - first_ns_) /
                                static_cast<double>(ReadCycleCounter() - first_cycles_ + 1));
  }

 private:
  bool is_exact_ = false;
  const uint64_t first_cycles_ = ReadCycleCounter();
  const int64_t first_ns_ = MonotonicNow();
};

}  // namespace isoprof
