// For a CPU whose counter is not used: ticks are the monotonic clock's.
#pragma once

#include <cstdint>

#include "compat/clock.h"

namespace isoprof {

constexpr char kCycleCounterName[] = "none";

inline uint64_t ReadCycleCounter() { return static_cast<uint64_t>(MonotonicNow()); }

}  // namespace isoprof
