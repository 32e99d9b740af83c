// The API's calls for allocations. Each byte has the same chance to be sampled, so the distances
// between sampled bytes are exponential.
#include <algorithm>
#include <cmath>
#include <utility>

#include "api/core/library.h"
#include "api/core/live_blocks.h"
#include "base/fast_thread_local.h"
#include "compat/clock.h"
#include "compat/compiler.h"
#include "compat/this_process.h"
#include "in_target/interrupter/allocations.h"

namespace isoprof {
namespace {

// A thread looks for a new period after so many bytes at most.
constexpr int64_t kBytesOfLook = 32 << 10;

constinit LiveBlocks g_live_blocks;

ISOPROF_FAST_THREAD_LOCAL int64_t t_bytes_left = 0;
ISOPROF_FAST_THREAD_LOCAL int64_t t_bytes_beyond = 0;  // from that look to the sampled byte
ISOPROF_FAST_THREAD_LOCAL uint64_t t_period = 0;       // that those were drawn for
ISOPROF_FAST_THREAD_LOCAL uint64_t t_random = 0;

int64_t DrawDistance(uint64_t period) {
  if (t_random == 0)
    t_random = reinterpret_cast<uintptr_t>(&t_random) * 0xc4ceb9fe1a85ec53 + MonotonicNow();
  uint64_t bits = t_random += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 32) * 0xff51afd7ed558ccd;
  bits = (bits ^ bits >> 29) * 0xc2b2ae3d27d4eb4f;
  const double uniform = static_cast<double>((bits >> 11) + 1) / 0x1p53;
  return static_cast<int64_t>(-std::log(uniform) *
                              static_cast<double>(std::min<uint64_t>(period, uint64_t{1} << 40)));
}

// A forked child has none until its first other call, which could not be made inside malloc. Until
// then the ring that it sees is its parent's.
const VmTables* OwnTables() {
  const Liveness* liveness = g_liveness.load(std::memory_order_acquire);
  return liveness ? liveness->tables.load(std::memory_order_acquire) : nullptr;
}

ISOPROF_NOINLINE void ConsiderAllocation(uint64_t block, uint64_t size, uint64_t caller_sp) {
  const VmTables* tables = OwnTables();
  const uint64_t period = tables ? AllocationPeriod() : 0;
  const bool was_drawn = std::exchange(t_period, period) == period;
  if (period == 0) return void(t_bytes_left = kBytesOfLook);
  int64_t distance = was_drawn ? t_bytes_left + t_bytes_beyond : DrawDistance(period);
  const bool is_sampled = size > static_cast<uint64_t>(distance);
  distance = is_sampled ? DrawDistance(period) : distance - static_cast<int64_t>(size);
  t_bytes_left = std::min(distance, kBytesOfLook);
  t_bytes_beyond = distance - t_bytes_left;
  if (!is_sampled) return;
  // A block weighs its size, over its chance to be sampled.
  const auto bytes = static_cast<double>(std::min<uint64_t>(size, uint64_t{1} << 48));
  const double weight = bytes / -std::expm1(-bytes / static_cast<double>(period));
  if (CaptureAllocation(block, std::llround(weight), caller_sp) && block != 0 &&
      !g_live_blocks.Add(block))
    tables->region.Tally(ISOPROF_TALLY_LIVE_BLOCKS_FULL);
}

ISOPROF_NOINLINE void ConsiderFree(uint64_t block) {
  if (g_live_blocks.Remove(block) && OwnTables()) ReportFree(block);
}

}  // namespace
}  // namespace isoprof

void isoprof_allocation(const void* block, size_t size) {
  if (size <= static_cast<uint64_t>(isoprof::t_bytes_left)) [[likely]] {
    isoprof::t_bytes_left -= static_cast<int64_t>(size);
    return;
  }
  isoprof::ConsiderAllocation(reinterpret_cast<uintptr_t>(block), size,
                              reinterpret_cast<uintptr_t>(ISOPROF_CALLER_FRAME()));
}

void isoprof_deallocation(const void* block) {
  const auto address = reinterpret_cast<uintptr_t>(block);
  if (isoprof::g_live_blocks.MayHave(address)) [[unlikely]]
    isoprof::ConsiderFree(address);
}
