// The sums on an isolate's `activity` word, which bpf/region.h describes.
#pragma once

#include <cstdint>

namespace isoprof {

constexpr uint64_t kActivityBits = 0xffff;

// Idle ticks up to `now`, modulo 2^56.
constexpr uint64_t IdleTicks(uint64_t activity, uint64_t now) {
  const uint64_t units = (activity >> 16) + ((activity & kActivityBits) == 0 ? now >> 8 : 0);
  return (units << 16) >> 8;
}

// `activity` with its low bits changed to `bits` at `now`.
constexpr uint64_t WithActivityBits(uint64_t activity, uint64_t bits, uint64_t now) {
  const uint64_t idle = IdleTicks(activity, now) >> 8;
  return (idle - (bits == 0 ? now >> 8 : 0)) << 16 | bits;
}

// `later` - `earlier`, for two results of IdleTicks. Clocks read on two threads may put them in the
// wrong order, which gives 0.
constexpr uint64_t IdleTicksBetween(uint64_t earlier, uint64_t later) {
  const uint64_t difference = (later - earlier) << 8;
  return difference >> 63 ? 0 : difference >> 8;
}

}  // namespace isoprof
