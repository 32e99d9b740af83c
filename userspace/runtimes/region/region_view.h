// A recorder's view of a VM's region. The VM may write anything there at any time, so whatever is
// read is copied first, and then checked.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "compat/shared_memory.h"
#include "compat/ticks.h"
#include "in_target/region/shared.h"

namespace isoprof {

// A copy of a stamped entry, or nothing if it is unused or changed meanwhile.
template <typename Entry>
std::optional<Entry> CopyStamped(const Entry& shared, const uint64_t& stamp) {
  const uint64_t seen = Acquire(stamp);
  std::optional<Entry> copy = shared;
  if (!StampHolds(stamp, seen)) copy.reset();
  return copy;
}

// The used part of a table, by its count in the header.
template <typename Entry, size_t kSize>
size_t UsedOf(const Entry (&)[kSize], const uint32_t& count) {
  return std::min<size_t>(Acquire(count), kSize);
}

constexpr std::string_view kReleasedName = "[released name]";

class RegionView {
 public:
  struct Name {
    std::string text;
    uint32_t file = 0;
    uint32_t line = 0;
  };

  // Refuses what is no region, or is from a newer library.
  static Result<RegionView> Open(std::unique_ptr<SharedMemory> memory);

  isoprof_region* operator->() const { return layout_.get(); }
  // Keeps the memory mapped.
  const std::shared_ptr<isoprof_region>& layout() const { return layout_; }

  TickSource tick_source() const { return tick_source_; }
  uint64_t Ticks() const { return ReadTicks(tick_source_); }

  // kReleasedName for a brief name whose entry has been reused, and "[bad name]" for a number that
  // the VM never got from isoprof_intern.
  Name NameOf(uint32_t id) const;
  // Nothing if the entry of the code table is no piece.
  std::optional<isoprof_code_entry> PieceAt(uint64_t index) const;
  std::optional<std::string> IsolateName(uint64_t handle) const;

 private:
  std::shared_ptr<isoprof_region> layout_;
  TickSource tick_source_ = TickSource::kMonotonic;
};

}  // namespace isoprof
