// The blocks whose allocations were sampled, and that have not been freed. It takes no lock, and no
// memory until it is used.
//
// A block takes a free place in its bucket by compare-and-swap, and gives it back likewise. The VM
// orders the allocation of a block before its free, so all accesses can be relaxed. The counts let
// most frees end at one byte of a table that stays in the cache.
#pragma once

#include <cstddef>
#include <cstdint>

namespace isoprof {

class LiveBlocks {
 public:
  bool MayHave(uint64_t block) const {
    return __atomic_load_n(&counts_[BucketOf(block)], kRelaxed) != 0;
  }

  // Returns false if its bucket is full.
  bool Add(uint64_t block) {
    Remove(block);
    if (!Replace(0, block, BucketOf(block))) return false;
    __atomic_fetch_add(&counts_[BucketOf(block)], 1, kRelaxed);
    return true;
  }

  // Returns whether it was there.
  bool Remove(uint64_t block) {
    if (block == 0 || !Replace(block, 0, BucketOf(block))) return false;
    __atomic_fetch_sub(&counts_[BucketOf(block)], 1, kRelaxed);
    return true;
  }

 private:
  static constexpr int kRelaxed = __ATOMIC_RELAXED;
  static constexpr int kBucketBits = 17;

  static size_t BucketOf(uint64_t block) {
    return block * 0x9e3779b97f4a7c15 >> (64 - kBucketBits);
  }

  bool Replace(uint64_t old, uint64_t block, size_t bucket) {
    for (uint64_t& place : buckets_[bucket]) {
      uint64_t expected = old;
      if (__atomic_load_n(&place, kRelaxed) == old &&
          __atomic_compare_exchange_n(&place, &expected, block, false, kRelaxed, kRelaxed))
        return true;
    }
    return false;
  }

  // Clang gives up on constructing so many of std::atomic at compile time.
  uint8_t counts_[1 << kBucketBits]{};
  uint64_t buckets_[1 << kBucketBits][8]{};
};

}  // namespace isoprof
