#include "backends/ebpf/side_band_buffer.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <string>

#include "compat/clock.h"

namespace isoprof {

void SideBandBuffer::MoveRecordsTo(SideBand& side_band) {
  constexpr uint64_t kLargestRecord = 8 << 10;  // a mapping, with the longest path
  std::optional<uint64_t> gap_ns;
  const uint64_t old_tail = page_->data_tail;
  ReadUpTo(__atomic_load_n(&page_->data_head, __ATOMIC_ACQUIRE), side_band, gap_ns);
  __atomic_store_n(&page_->data_tail, position_, __ATOMIC_SEQ_CST);
  // Until that store, the kernel went on filling the buffer against the old tail.
  ReadUpTo(__atomic_load_n(&page_->data_head, __ATOMIC_SEQ_CST), side_band, gap_ns);
  if (position_ - old_tail > page_->data_size - kLargestRecord) {
    gap_position_ = position_;
    if (!gap_ns) gap_ns = last_time_ns_;
  }
  if (gap_ns) side_band.AddGap(*gap_ns, MonotonicNow());
}

void SideBandBuffer::ReadUpTo(uint64_t head, SideBand& side_band, std::optional<uint64_t>& gap_ns) {
  const char* data = reinterpret_cast<const char*>(page_) + page_->data_offset;
  while (position_ < head) {
    const size_t at = position_ % page_->data_size;
    // Records are multiples of 8 bytes, so a header never wraps.
    const auto& header = *reinterpret_cast<const perf_event_header*>(data + at);
    if (header.size < sizeof header + sizeof(uint64_t)) break;
    if (header.type != PERF_RECORD_LOST) {
      const size_t first = std::min<size_t>(header.size, page_->data_size - at);
      last_time_ns_ =
          side_band.Add(std::string(data + at, first).append(data, header.size - first));
    } else if (position_ != gap_position_ && !gap_ns) {
      gap_ns = last_time_ns_;
    }
    position_ += header.size;
  }
  position_ = head;
}

}  // namespace isoprof
