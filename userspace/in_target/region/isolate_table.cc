#include "in_target/region/isolate_table.h"

#include "in_target/region/activity.h"

namespace isoprof {

uint64_t IsolateTable::Create(std::string_view name) {
  if (live_.size() < ISOPROF_MAX_ISOLATES - 1) return Add(name);
  region_.Tally(ISOPROF_TALLY_ISOLATES_FULL);
  if (overflow_ == 0) overflow_ = Add("[too many isolates]");
  return overflow_;
}

uint64_t IsolateTable::Add(std::string_view name) {
  const auto index = pool_.Take(region_, region_->isolates, region_->header.isolate_count);
  if (!index) return 0;
  const uint64_t handle = ++serial_ * ISOPROF_MAX_ISOLATES + *index;
  live_.emplace(handle, name);
  Fill(handle, name);
  return handle;
}

void IsolateTable::Fill(uint64_t handle, std::string_view name) {
  isoprof_isolate_entry& entry = region_->isolates[IndexOf(handle)];
  ClearStamp(entry.state.handle);
  entry.created_ticks = region_.Ticks();
  Publish(entry.state.activity, WithActivityBits(ISOPROF_ISOLATE_PAUSED, 0, entry.created_ticks));
  Publish(entry.state.user_tag, 0);
  region_.Set(entry.name, name);
  Publish(entry.state.handle, handle);
}

void IsolateTable::Destroy(uint64_t handle) {
  isoprof_isolate_entry* entry = Find(handle);
  if (!entry || handle == overflow_) return;
  SetBit(*entry, ISOPROF_ISOLATE_DESTROYED, true);
  live_.erase(handle);
  pool_.Free(IndexOf(handle));
}

void IsolateTable::DestroyAll() {
  overflow_ = 0;
  for (const auto& [handle, name] : live_) {
    SetBit(region_->isolates[IndexOf(handle)], ISOPROF_ISOLATE_DESTROYED, true);
    pool_.Free(IndexOf(handle));
  }
  live_.clear();
}

void IsolateTable::InheritFrom(const IsolateTable& parent) {
  pool_ = parent.pool_;
  live_ = parent.live_;
  serial_ = parent.serial_;
  overflow_ = parent.overflow_;
  Publish(region_->header.isolate_count, Acquire(parent.region_->header.isolate_count));
  for (const auto& [handle, name] : live_) {
    Fill(handle, name);
    const isoprof_isolate_entry* old = parent.FindEvenIfDestroyed(handle);
    if (!old) continue;
    isoprof_isolate_entry& entry = region_->isolates[IndexOf(handle)];
    Publish(entry.state.user_tag, Acquire(old->state.user_tag));
    SetBit(entry, Acquire(old->state.activity) & (ISOPROF_ISOLATE_PAUSED | ISOPROF_ISOLATE_OFF),
           true);
  }
}

template <typename Change>
void IsolateTable::Update(isoprof_isolate_entry& entry, Change change) const {
  const auto activity = Shared(entry.state.activity);
  uint64_t seen = activity.load(std::memory_order_relaxed);
  while (!activity.compare_exchange_weak(
      seen, WithActivityBits(seen, change(seen & kActivityBits) & kActivityBits, region_.Ticks()),
      std::memory_order_release, std::memory_order_relaxed)) {
  }
}

void IsolateTable::AddMutators(isoprof_isolate_entry& entry, int count) const {
  Update(entry, [&](uint64_t bits) {
    return (bits & ~uint64_t{ISOPROF_ISOLATE_MUTATORS}) |
           ((bits + count) & ISOPROF_ISOLATE_MUTATORS);
  });
}

void IsolateTable::SetBit(isoprof_isolate_entry& entry, uint64_t bit, bool on) const {
  Update(entry, [&](uint64_t bits) { return on ? bits | bit : bits & ~bit; });
}

}  // namespace isoprof
