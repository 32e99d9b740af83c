// A hash table from 64-bit keys to small values, for the lookups made on every frame of a sample.
// Open addressing, and no removal but Clear(). Insertion moves the values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace isoprof {

template <typename Value>
class FlatMap {
 public:
  // The one key that cannot be stored.
  static constexpr uint64_t kNoKey = ~uint64_t{0};

  const Value* Find(uint64_t key) const {
    const Entry& entry = entries_[Probe(key)];
    return entry.key == kNoKey ? nullptr : &entry.value;
  }

  // Inserts a zero value if the key is new.
  Value& operator[](uint64_t key) {
    size_t at = Probe(key);
    if (entries_[at].key == kNoKey) {
      if (++size_ > mask_ / 2) {
        Grow();
        at = Probe(key);
      }
      entries_[at].key = key;
    }
    return entries_[at].value;
  }

  size_t size() const { return size_; }
  void Clear() { *this = FlatMap(); }

 private:
  struct Entry {
    uint64_t key = kNoKey;
    Value value{};
  };

  size_t Probe(uint64_t key) const {
    size_t at = (key * 0x9e3779b97f4a7c15U) >> shift_;
    while (entries_[at].key != key && entries_[at].key != kNoKey) at = (at + 1) & mask_;
    return at;
  }

  void Grow() {
    std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(entries_.size() * 2));
    mask_ = entries_.size() - 1;
    --shift_;
    for (Entry& entry : old) {
      if (entry.key != kNoKey) entries_[Probe(entry.key)] = std::move(entry);
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(16);
  size_t mask_ = 15;
  unsigned shift_ = 60;
  size_t size_ = 0;
};

}  // namespace isoprof
