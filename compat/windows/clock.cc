#include "compat/clock.h"

#include "base/units.h"
#include "compat/ticks.h"
#include "compat/windows/win32.h"

namespace isoprof {

int64_t MonotonicTimeOf(int64_t counter) {
  LARGE_INTEGER frequency;
  QueryPerformanceFrequency(&frequency);
  const int64_t hz = frequency.QuadPart;
  return counter / hz * kSecond + counter % hz * kSecond / hz;
}

int64_t MonotonicNow() {
  LARGE_INTEGER counter;
  QueryPerformanceCounter(&counter);
  return MonotonicTimeOf(counter.QuadPart);
}

int64_t UnixNow() {
  constexpr uint64_t kUnitsFrom1601To1970 = 116'444'736'000'000'000;
  FILETIME now;
  GetSystemTimePreciseAsFileTime(&now);
  const uint64_t units = uint64_t{now.dwHighDateTime} << 32 | now.dwLowDateTime;
  return static_cast<int64_t>(units - kUnitsFrom1601To1970) * 100;
}

// Windows does not say whether it trusts the cycle counter, but builds its own on it if it does.
TickSource BestTickSource() { return TickSource::kMonotonic; }

}  // namespace isoprof
