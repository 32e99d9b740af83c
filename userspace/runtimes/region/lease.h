// A recorder's hold on one isoprof_reader or isoprof_request. bpf/region.h gives the protocol.
#pragma once

#include <cstdint>
#include <random>
#include <span>

#include "in_target/region/shared.h"

namespace isoprof {

template <typename Entry>
class Lease {
 public:
  // A permanent lease is for a recorder that cannot die without the VM.
  Lease(std::span<Entry> entries, bool permanent) : entries_(entries), permanent_(permanent) {
    std::random_device random;
    owner_ = uint64_t{random()} << 32 | random() | 2;
  }
  Lease(const Lease&) = delete;
  ~Lease() { Release(); }

  // Null if the lease has lapsed, or was never had.
  Entry* held() const { return entry_ && Acquire(entry_->owner) == owner_ ? entry_ : nullptr; }

  // Takes an entry that has `owner`, and lets `fill` fill it. False if there is none.
  template <typename Fill>
  bool Claim(uint64_t owner, uint64_t ticks, Fill fill) {
    for (Entry& entry : entries_) {
      uint64_t expected = owner;
      if (!Shared(entry.owner).compare_exchange_strong(expected, owner_)) continue;
      entry_ = &entry;
      Publish(entry.heartbeat_ticks, ticks);
      fill(entry);
      Shared(entry.state).store(permanent_ ? ISOPROF_READER_PERMANENT : ISOPROF_READER_LEASED);
      return true;
    }
    return false;
  }

  void Release() {
    Entry* entry = held();
    if (!entry) return;
    Shared(entry->state).store(ISOPROF_READER_FREE);
    Publish(entry->owner, 0);
  }

 private:
  std::span<Entry> entries_;
  bool permanent_;
  uint64_t owner_;
  Entry* entry_ = nullptr;
};

}  // namespace isoprof
