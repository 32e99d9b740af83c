#include "compat/clock.h"

#include <ctime>

#include "base/units.h"

namespace isoprof {
namespace {

#ifdef __APPLE__
// Its CLOCK_MONOTONIC has only microseconds, and goes on while the machine sleeps.
constexpr clockid_t kMonotonicClock = CLOCK_UPTIME_RAW;
#else
constexpr clockid_t kMonotonicClock = CLOCK_MONOTONIC;
#endif

int64_t Read(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

}  // namespace

int64_t MonotonicNow() { return Read(kMonotonicClock); }
int64_t UnixNow() { return Read(CLOCK_REALTIME); }

}  // namespace isoprof
