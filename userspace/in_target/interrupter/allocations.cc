#include "in_target/interrupter/allocations.h"

#include <cerrno>

#include "compat/signal_safe.h"
#include "in_target/interrupter/handler.h"
#include "own_registers.h"

namespace isoprof {
namespace {

// Keeps the ring from being given up, and the VM's errno from being changed.
class RingUse {
 public:
  RingUse() { ++g_handler.running; }
  RingUse(const RingUse&) = delete;
  ~RingUse() {
    --g_handler.running;
    errno = saved_errno_;
  }

  isoprof_region* region() const {
    return AllocationPeriod() != 0 ? g_handler.region.load() : nullptr;
  }

 private:
  const int saved_errno_ = errno;
};

}  // namespace

uint64_t AllocationPeriod() {
  return g_handler.allocation_period_bytes.load(std::memory_order_acquire);
}

bool CaptureAllocation(uint64_t block, uint64_t weight, uint64_t caller_sp) {
  const RingUse use;
  isoprof_region* region = use.region();
  if (!region) return false;
  isoprof_capture capture{};
  capture.stack_address = ReadOwnRegisters(capture);
  capture.weight = weight;
  const isoprof_ring_allocation allocation{block, caller_sp};
  return WriteCapture(*region, signal_safe::CurrentTid(), capture, &allocation);
}

void ReportFree(uint64_t block) {
  const RingUse use;
  isoprof_region* region = use.region();
  if (!region) return;
  const RingReservation record(*region, ISOPROF_RING_FREE, sizeof(isoprof_ring_free));
  if (auto* freed = reinterpret_cast<isoprof_ring_free*>(record.payload())) {
    *freed = {block, static_cast<uint64_t>(signal_safe::MonotonicNow())};
  } else {
    __atomic_fetch_add(&region->header.tallies[ISOPROF_TALLY_FREE_LOST], 1, __ATOMIC_RELAXED);
  }
}

}  // namespace isoprof
