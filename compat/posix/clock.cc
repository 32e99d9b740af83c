#include "compat/clock.h"

#include <ctime>

#include "base/units.h"

namespace isoprof {
namespace {

int64_t Read(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

}  // namespace

int64_t MonotonicNow() { return Read(CLOCK_MONOTONIC); }
int64_t UnixNow() { return Read(CLOCK_REALTIME); }

}  // namespace isoprof
