// This process's region, as its writers see it. Any thread may call these.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/result.h"
#include "compat/shared_memory.h"
#include "compat/ticks.h"
#include "in_target/region/shared.h"

namespace isoprof {

class OwnRegion {
 public:
  static Result<OwnRegion> Create();

  isoprof_region* operator->() const { return layout_; }
  isoprof_region& operator*() const { return *layout_; }
  SharedMemory& memory() const { return *memory_; }

  bool CountsCycles() const { return tick_source_ == TickSource::kCycleCounter; }
  uint64_t Ticks() const { return ReadTicks(tick_source_); }
  // Measured over the region's life so far.
  double TicksPerNanosecond() const;

  // Whether a recorder holds this isoprof_reader or isoprof_request. Frees it if that one has died.
  template <typename Entry>
  bool IsHeld(Entry& entry) const {
    constexpr double kLeaseNs = 3e9;
    const uint64_t owner = Acquire(entry.owner);
    const uint32_t state = Shared(entry.state).load();
    if (state != ISOPROF_READER_LEASED) return state != ISOPROF_READER_FREE;
    const auto age = static_cast<int64_t>(Ticks() - Acquire(entry.heartbeat_ticks));
    if (static_cast<double>(age) <= TicksPerNanosecond() * kLeaseNs) return true;
    Free(entry, owner);
    return false;
  }
  template <typename Entry>
  static void Free(Entry& entry, uint64_t owner) {
    Shared(entry.state).store(ISOPROF_READER_FREE);
    Shared(entry.owner).compare_exchange_strong(owner, 0);
  }

  // Claims the first reader for the recorder that the region is about to be handed to.
  void ExpectRecorder(std::string_view streams) const;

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
