#include "in_target/region/slot_table.h"

#include "compat/this_process.h"

namespace isoprof {

uint64_t SlotTable::ListingOf(const isoprof_slot& slot) const {
  return uint64_t{slot.state.tid} << 32 | static_cast<uint64_t>(&slot - region_->slots);
}

isoprof_slot* SlotTable::Take() {
  const auto index = pool_.Take(region_, region_->slots, region_->header.slot_count);
  if (index && Renew(region_->slots[*index])) return &region_->slots[*index];
  if (index) Free(region_->slots[*index]);
  region_.Tally(ISOPROF_TALLY_THREADS_FULL);
  return nullptr;
}

bool SlotTable::Renew(isoprof_slot& slot) {
  const StackBounds stack = CurrentStackBounds();
  Publish(slot.spans_used, 0);
  slot.frame_root = 0;
  slot.state = {.magic = ISOPROF_SLOT_MAGIC,
                .tid = CurrentTid(),
                .stack_bottom = stack.bottom,
                .stack_top = stack.top};
  for (uint64_t& listing : region_->directory[slot.state.tid % ISOPROF_BUCKETS]) {
    // A thread that left by a raw system call has left its listing behind.
    if (listing == 0 || listing >> 32 == slot.state.tid) {
      Publish(listing, ListingOf(slot));
      return true;
    }
  }
  return false;
}

void SlotTable::Free(isoprof_slot& slot) {
  for (uint64_t& listing : region_->directory[slot.state.tid % ISOPROF_BUCKETS]) {
    if (listing == ListingOf(slot)) Publish(listing, 0);
  }
  Publish(slot.state.tid, 0);
  pool_.Free(static_cast<uint32_t>(&slot - region_->slots));
}

void SlotTable::HideOpenSpans() {
  for (uint32_t index = 0; index < region_->header.slot_count; ++index)
    Publish(region_->slots[index].spans_used, 0);
}

void SlotTable::UnlistAll() {
  for (auto& bucket : region_->directory) {
    for (uint64_t& listing : bucket) {
      if (listing != 0) Publish(listing, 0);
    }
  }
}

}  // namespace isoprof
