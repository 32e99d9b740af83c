// Chooses which entry of a table to use next. A freed entry rests while `delay` others are freed,
// so that a reader that lags still finds what it held; memory stays flat all the same.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "in_target/region/own_region.h"

namespace isoprof {

class EntryPool {
 public:
  explicit EntryPool(size_t delay) : delay_(delay) {}

  // `used` is the header's count for the table. Nothing if the table is full.
  template <typename Entry, size_t kSize>
  std::optional<uint32_t> Take(const OwnRegion& region, Entry (&table)[kSize], uint32_t& used) {
    if (freed_.size() <= delay_ && fresh_ < kSize && region.Commit(table[fresh_])) {
      Publish(used, fresh_ + 1);
      return fresh_++;
    }
    if (freed_.empty()) return std::nullopt;
    const uint32_t index = freed_.front();
    freed_.pop_front();
    return index;
  }

  void Free(uint32_t index) { freed_.push_back(index); }

 private:
  size_t delay_;
  uint32_t fresh_ = 0;
  std::deque<uint32_t> freed_;
};

}  // namespace isoprof
