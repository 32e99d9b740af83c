// This process's region, as its writers see it. Any thread may call these.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/result.h"
#include "compat/shared_memory.h"
#include "compat/ticks.h"
#include "region/shared.h"

namespace isoprof {

class OwnRegion {
 public:
  static Result<OwnRegion> Create();

  isoprof_region* operator->() const { return layout_; }
  SharedMemory& memory() const { return *memory_; }

  bool CountsCycles() const { return tick_source_ == TickSource::kCycleCounter; }
  uint64_t Ticks() const { return ReadTicks(tick_source_); }
  // Measured over the region's life so far.
  double TicksPerNanosecond() const;

  void Tally(int index) const {
    Shared(layout_->header.tallies[index]).fetch_add(1, std::memory_order_relaxed);
  }

  template <typename Entry>
  bool Commit(const Entry& entry, size_t size = sizeof(Entry)) const {
    return memory_->Commit(&entry, size);
  }

  template <size_t kSize>
  void Set(char (&field)[kSize], std::string_view text) const {
    if (!SetText(field, text)) Tally(ISOPROF_TALLY_TEXT_CUT);
  }
  // No more of `text` than a name or an argument may have. Null is empty.
  std::string_view Bounded(const char* text) const;

 private:
  std::unique_ptr<SharedMemory> memory_;
  isoprof_region* layout_ = nullptr;
  TickSource tick_source_ = TickSource::kMonotonic;
};

}  // namespace isoprof
