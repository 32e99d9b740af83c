// The isolates in the region. The caller holds the library's lock, except where a comment says not.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "in_target/region/entry_pool.h"
#include "in_target/region/own_region.h"

namespace isoprof {

class IsolateTable {
 public:
  explicit IsolateTable(const OwnRegion& region) : region_(region) {}

  // A full table gives the one isolate "[too many isolates]", which cannot be destroyed.
  uint64_t Create(std::string_view name);
  void Destroy(uint64_t handle);
  void DestroyAll();
  // With their names, the oldest first.
  std::map<uint64_t, std::string> List() const { return {live_.begin(), live_.end()}; }
  // After a fork: the same isolates under the same handles, without mutators.
  void InheritFrom(const IsolateTable& parent);

  // These take no lock. A stale handle is counted, and gives null.
  isoprof_isolate_entry* Find(uint64_t handle) const;
  // Null only once the entry has been reused.
  isoprof_isolate_entry* FindEvenIfDestroyed(uint64_t handle) const;
  void AddMutators(isoprof_isolate_entry& entry, int count) const;
  void SetBit(isoprof_isolate_entry& entry, uint64_t bit, bool on) const;

 private:
  static uint32_t IndexOf(uint64_t handle) { return handle % ISOPROF_MAX_ISOLATES; }
  template <typename Change>
  void Update(isoprof_isolate_entry& entry, Change change) const;
  uint64_t Add(std::string_view name);
  void Fill(uint64_t handle, std::string_view name);

  const OwnRegion& region_;
  EntryPool pool_{ISOPROF_REUSE_DELAY};
  std::unordered_map<uint64_t, std::string> live_;
  uint64_t serial_ = 0;
  uint64_t overflow_ = 0;
};

inline isoprof_isolate_entry* IsolateTable::FindEvenIfDestroyed(uint64_t handle) const {
  if (handle == 0 || IndexOf(handle) >= Acquire(region_->header.isolate_count)) return nullptr;
  isoprof_isolate_entry& entry = region_->isolates[IndexOf(handle)];
  return Acquire(entry.state.handle) == handle ? &entry : nullptr;
}

inline isoprof_isolate_entry* IsolateTable::Find(uint64_t handle) const {
  isoprof_isolate_entry* entry = FindEvenIfDestroyed(handle);
  if (entry && !(Acquire(entry->state.activity) & ISOPROF_ISOLATE_DESTROYED)) return entry;
  region_.Tally(handle == 0 ? ISOPROF_TALLY_NULL_ARGUMENT : ISOPROF_TALLY_STALE_HANDLE);
  return nullptr;
}

}  // namespace isoprof
