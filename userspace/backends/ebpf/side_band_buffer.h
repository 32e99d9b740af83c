// The reading end of one CPU's perf buffer, which finds where the kernel may have dropped records.
//
// Protocol: the kernel stores `data_head` with release, and never writes past `data_tail` plus the
// buffer's size. It drops a record that does not fit, and says so only just before the next record
// that does, which may never come. So a buffer that was nearly full counts as one that overflowed.
#pragma once

#include <cstdint>
#include <optional>

#include "backends/ebpf/side_band.h"

struct perf_event_mmap_page;

namespace isoprof {

class SideBandBuffer {
 public:
  SideBandBuffer() = default;
  // `page` is the start of the buffer's mapping, which must outlive this.
  explicit SideBandBuffer(perf_event_mmap_page* page) : page_(page) {}

  // Adds the new records, and at most one gap.
  void MoveRecordsTo(SideBand& side_band);

 private:
  // Sets `gap_ns`, if it is empty, where the kernel tells of a loss that was not yet known.
  void ReadUpTo(uint64_t head, SideBand& side_band, std::optional<uint64_t>& gap_ns);

  perf_event_mmap_page* page_ = nullptr;
  uint64_t position_ = 0;
  uint64_t last_time_ns_ = 0;           // of the record before `position_`
  uint64_t gap_position_ = UINT64_MAX;  // at which the buffer was last found full
};

}  // namespace isoprof
