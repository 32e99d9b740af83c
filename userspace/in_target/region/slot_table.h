// Gives threads their slots, and lists them where samplers look. The caller holds the library's
// lock.
#pragma once

#include <cstdint>

#include "in_target/region/entry_pool.h"
#include "in_target/region/own_region.h"

namespace isoprof {

class SlotTable {
 public:
  explicit SlotTable(const OwnRegion& region) : region_(region) {}

  // A blank slot for the calling thread, or null if there is no room.
  isoprof_slot* Take();
  void Free(isoprof_slot& slot);

  // Makes the slot blank, and visible to samplers. False if its bucket is full.
  bool Renew(isoprof_slot& slot);
  // Hides every slot, though its thread may still be writing to it.
  void UnlistAll();
  // For a new start: the threads of the last one may never call again to give their slots back.
  void HideOpenSpans();

 private:
  uint64_t ListingOf(const isoprof_slot& slot) const;

  const OwnRegion& region_;
  EntryPool pool_{0};
};

}  // namespace isoprof
