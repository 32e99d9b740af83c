// Asks one process's interrupter for captures, and reads them from the ring in its region. The
// process may write anything there. bpf/sampling.h gives the protocol.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "bpf/region.h"
#include "model/backend.h"
#include "runtimes/region/lease.h"

namespace isoprof {

class RingReader {
 public:
  RingReader(uint32_t pid, std::shared_ptr<isoprof_region> region, const BackendOptions& options);
  ~RingReader() { StopAsking(); }

  // Makes the request, or changes it to the options' present rate.
  Status Ask();
  // What is in the ring by then can still be drained.
  void StopAsking();
  void SetRecipe(const isoprof_recipe& recipe);

  // Returns the share of the ring that was in use.
  double Drain(int64_t until_ns, CaptureSink& sink);

  // The CPU time that the interrupter has used since the last call.
  int64_t TakeInterrupterTime();

 private:
  bool wants_allocations() const { return !options_.measure.is_time(); }
  uint64_t Ticks() const;
  void Wake();
  void KeepLease(CaptureSink& sink);
  bool AwaitStamp(const isoprof_ring_record& record);
  // Returns false for a capture that is not due yet.
  bool Deliver(uint32_t kind, std::span<const char> payload, int64_t until_ns, CaptureSink& sink);
  void ReportLosses(CaptureSink& sink);

  const uint32_t pid_;
  const int64_t clock_offset_ns_;
  const std::shared_ptr<isoprof_region> region_;
  isoprof_sampling& sampling_;
  const BackendOptions& options_;
  const uint64_t& lost_count_ =
      wants_allocations() ? region_->header.lost_allocations : sampling_.lost_samples;
  const uint64_t& lost_sum_ =
      wants_allocations() ? region_->header.lost_allocated_bytes : sampling_.lost_weight;
  Lease<isoprof_request> lease_;
  bool asking_ = false;
  uint64_t cursor_ = 0;
  uint64_t awaited_ = UINT64_MAX;
  int waits_ = 0;  // in this round
  uint64_t interrupter_ns_ = Acquire(sampling_.interrupter_ns);
  uint64_t taken_samples_ = 0;
  uint64_t lost_samples_ = 0;
  uint64_t lost_weight_ = 0;
};

}  // namespace isoprof
