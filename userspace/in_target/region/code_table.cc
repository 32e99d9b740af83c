#include "in_target/region/code_table.h"

#include <iterator>

namespace isoprof {

void CodeTable::Add(uint64_t start, uint64_t size, std::string_view name) {
  const uint64_t end = start + size;
  if (start == 0 || end <= start) return region_.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
  auto overlapped = live_.lower_bound(start);
  if (overlapped != live_.begin() && std::prev(overlapped)->second.end > start) --overlapped;
  while (overlapped != live_.end() && overlapped->first < end) overlapped = Drop(overlapped);

  const auto index = pool_.Take(region_, region_->code, region_->header.code_count);
  if (!index) return region_.Tally(ISOPROF_TALLY_CODE_FULL);
  live_.emplace(start, Live{end, ++serial_, *index});
  isoprof_code_entry& entry = region_->code[*index];
  ClearStamp(entry.serial);
  entry.start = start;
  entry.size = size;
  entry.added_ticks = region_.Ticks();
  entry.removed_ticks = 0;
  region_.Set(entry.name, name);
  Publish(entry.serial, serial_);
  Log(*index);
}

void CodeTable::Move(uint64_t from, uint64_t to) {
  const auto live = live_.find(from);
  if (live == live_.end()) return region_.Tally(ISOPROF_TALLY_STALE_HANDLE);
  if (to == 0) return region_.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
  const isoprof_code_entry old = region_->code[live->second.index];
  Drop(live);
  Add(to, old.size, TextOf(old.name));
}

void CodeTable::Remove(uint64_t start) {
  const auto live = live_.find(start);
  if (live == live_.end()) return region_.Tally(ISOPROF_TALLY_STALE_HANDLE);
  Drop(live);
}

void CodeTable::RemoveAll() {
  while (!live_.empty()) Drop(live_.begin());
}

void CodeTable::InheritFrom(const CodeTable& parent) {
  for (const auto& [start, live] : parent.live_) {
    // The parent goes on writing its region, and may have reused the entry by now.
    const isoprof_code_entry& shared = parent.region_->code[live.index];
    const isoprof_code_entry copy = shared;
    if (StampHolds(shared.serial, live.serial)) Add(start, copy.size, TextOf(copy.name));
  }
}

CodeTable::Iterator CodeTable::Drop(Iterator live) {
  const uint32_t index = live->second.index;
  pool_.Free(index);
  Publish(region_->code[index].removed_ticks, region_.Ticks());
  Log(index);
  return live_.erase(live);
}

void CodeTable::Log(uint32_t index) {
  Publish(region_->code_log[changes_ % ISOPROF_CODE_LOG_SIZE], index);
  Publish(region_->header.code_changes, ++changes_);
}

}  // namespace isoprof
