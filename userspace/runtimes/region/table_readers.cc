#include "runtimes/region/table_readers.h"

#include "in_target/region/activity.h"

namespace isoprof {

void CodeReader::Read(const RegionView& region, const Visitor& visit) {
  const uint64_t changes = Acquire(region->header.code_changes);
  seen_.resize(std::max(seen_.size(), UsedOf(region->code, region->header.code_count)));
  const auto is_logged = [&](uint64_t until) {
    return next_change_ && until - *next_change_ < ISOPROF_CODE_LOG_SIZE;
  };
  if (is_logged(changes)) {
    for (uint64_t change = *next_change_; change != changes; ++change) {
      Look(region, Acquire(region->code_log[change % ISOPROF_CODE_LOG_SIZE]), visit);
    }
  }
  // The log may have been overwritten even while it was being read.
  if (!is_logged(Acquire(region->header.code_changes))) {
    for (size_t index = 0; index < seen_.size(); ++index) Look(region, index, visit);
  }
  next_change_ = changes;
}

void CodeReader::Look(const RegionView& region, size_t index, const Visitor& visit) {
  if (index >= seen_.size()) return;
  const auto entry = CopyStamped(region->code[index], region->code[index].serial);
  if (!entry) return;
  Seen& seen = seen_[index];
  if (seen.serial != entry->serial) {
    // Its removal was missed, and when that was is unknown: better no name than a wrong one.
    if (seen.live_at != 0) visit({0, seen.live_at, 0, {}});
    seen = {entry->serial, entry->start};
    visit({entry->added_ticks, entry->start, entry->size, TextOf(entry->name)});
  }
  if (entry->removed_ticks != 0 && seen.live_at != 0) {
    visit({entry->removed_ticks, seen.live_at, 0, {}});
    seen.live_at = 0;
  }
}

void IdleReader::Read(const RegionView& region,
                      const std::function<void(uint64_t, uint64_t)>& visit) {
  seen_.resize(std::max(seen_.size(), UsedOf(region->isolates, region->header.isolate_count)));
  for (size_t index = 0; index < seen_.size(); ++index) {
    const isoprof_isolate_state& state = region->isolates[index].state;
    const uint64_t handle = Acquire(state.handle);
    const uint64_t activity = Acquire(state.activity);
    if (!StampHolds(state.handle, handle)) continue;
    Seen& seen = seen_[index];
    if (seen.handle != handle) seen = {handle};
    const uint64_t idle_ticks =
        IdleTicksBetween(seen.idle_ticks, IdleTicks(activity, region.Ticks()));
    seen.idle_ticks += idle_ticks;
    if (idle_ticks != 0) visit(handle, idle_ticks);
  }
}

}  // namespace isoprof
