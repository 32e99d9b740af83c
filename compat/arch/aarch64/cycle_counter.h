#pragma once

#include <cstdint>

namespace isoprof {

// What Linux calls the counter when it uses it as its own clock.
constexpr char kCycleCounterName[] = "arch_sys_counter";

inline uint64_t ReadCycleCounter() {
  uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}

}  // namespace isoprof
