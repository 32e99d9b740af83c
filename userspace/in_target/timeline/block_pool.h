// Hands out the timeline's blocks. One that every recorder has read is used again, so the pool
// grows only while a recorder lags; at its quota the oldest is overwritten, and the recorder counts
// the gap. The caller holds the library's lock.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "in_target/region/own_region.h"

namespace isoprof {

class BlockPool {
 public:
  explicit BlockPool(const OwnRegion& region) : region_(region) {}

  // An empty block for this thread, or null if there is no memory.
  isoprof_block* Open(const isoprof_slot_state& thread);
  void Close(isoprof_block& block, uint32_t events);

 private:
  bool OldestIsSpare() const;
  std::optional<uint32_t> Choose();

  const OwnRegion& region_;
  std::deque<uint32_t> closed_;  // the oldest first
  uint32_t fresh_ = 0;
  uint64_t opened_count_ = 0;
  uint64_t closed_count_ = 0;
  uint64_t closed_events_ = 0;
};

}  // namespace isoprof
