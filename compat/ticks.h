// The cheapest clock that every process on the machine agrees on. Readers convert it to time.
#pragma once

#include <cstdint>

#include "compat/clock.h"
#include "cycle_counter.h"

namespace isoprof {

enum class TickSource : uint32_t { kMonotonic = 0, kCycleCounter = 1 };

// The cycle counter, if the system trusts it to be steady and the same on every CPU.
TickSource BestTickSource();

inline uint64_t ReadTicks(TickSource source) {
  return source == TickSource::kCycleCounter ? ReadCycleCounter()
                                             : static_cast<uint64_t>(MonotonicNow());
}

}  // namespace isoprof
