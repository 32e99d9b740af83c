// Built twice, with a function of another name at the same address.
#include <stdint.h>

__declspec(dllexport) __attribute__((noinline)) uint64_t WORK(uint64_t steps) {
  uint64_t x = steps;
  while (steps-- > 0) x = (x * 0x5851f42d4c957f2d) ^ (x >> 7);
  return x;
}
