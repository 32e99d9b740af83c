// Times a fixed piece of arithmetic now and then. A core runs at little over half its speed while
// its other hardware thread is busy, and in a virtual machine nothing else shows when that is.
#pragma once

#include "bpf/kernel.bpf.h"
#include "bpf/sampler.h"

enum { TICKS_OF_PACE = 4 };

// The additions are independent, so they take all the units that the core can spare.
static __always_inline void add_in_parallel(int rounds) {
  uint64_t step = 1, a = 0, b = 0, c = 0, d = 0, e = 0;
#pragma nounroll
  for (int round = 0; round < rounds; ++round) {
    asm volatile(".rept 10\n%0 += %5\n%1 += %5\n%2 += %5\n%3 += %5\n%4 += %5\n.endr"
                 : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e)
                 : "r"(step));
  }
}

__noinline int time_additions(void) {
  const uint64_t start_ns = bpf_ktime_get_ns();
  add_in_parallel(48);
  return bpf_ktime_get_ns() - start_ns;
}

// The first pass also brings the code into the caches.
__noinline int update_pace(struct isoprof_cpu* cpu) {
  if (!cpu || cpu->ticks++ % TICKS_OF_PACE != 0) return 0;
  const uint32_t first_ns = time_additions();
  const uint32_t second_ns = time_additions();
  cpu->pace_ns = first_ns < second_ns ? first_ns : second_ns;
  return 0;
}
