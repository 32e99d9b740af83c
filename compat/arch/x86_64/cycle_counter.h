#pragma once

#include <cstdint>

#ifdef _MSC_VER
#include <intrin.h>
#endif

namespace isoprof {

// What Linux calls the counter when it uses it as its own clock.
constexpr char kCycleCounterName[] = "tsc";

inline uint64_t ReadCycleCounter() {
#ifdef _MSC_VER
  return __rdtsc();
#else
  return __builtin_ia32_rdtsc();
#endif
}

}  // namespace isoprof
