// Times a fixed piece of arithmetic now and then. A core runs at little over half its speed while
// its other hardware thread is busy, and in a virtual machine nothing else shows when that is.
#pragma once

#include "bpf/kernel.bpf.h"
#include "bpf/sampler.h"

enum { TICKS_OF_PACE = 4 };

// The instructions are independent, so they take all that the core can spare. Additions alone would
// leave so much of a wide core free that they hardly feel its other thread.
static __always_inline void add_in_parallel(int rounds) {
  uint64_t step = 1, a = 0, b = 0, c = 0, d = 0, e = 0, loaded, word = 0;
#pragma nounroll
  for (int round = 0; round < rounds; ++round) {
    asm volatile(
        ".rept 10\n"
        "%0 += %6\n%5 = *(u64*)(%7 + 0)\n%1 += %6\n%5 = *(u64*)(%7 + 0)\n"
        "%2 += %6\n%5 = %6\n%3 += %6\n%4 += %6\n"
        ".endr"
        : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "=&r"(loaded)
        : "r"(step), "r"(&word)
        : "memory");
  }
}

__noinline int time_additions(void) {
  const uint64_t start_ns = bpf_ktime_get_ns();
  add_in_parallel(40);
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
