// Numbers by a pair of ids, of which the second is a stack. Neighbouring stacks share a cache line,
// so it takes a fraction of the memory and of the time that a hash table of all pairs would.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/flat_map.h"
#include "model/records.h"

namespace isoprof {

class PairMap {
 public:
  // It starts as zero. The reference lasts until the next call.
  uint32_t& At(uint32_t first, StackId stack) {
    uint32_t& block = blocks_by_key_[uint64_t{first} << 32 | stack / kBlock];
    if (block == 0) {
      blocks_.emplace_back();
      block = static_cast<uint32_t>(blocks_.size());
    }
    return blocks_[block - 1][stack % kBlock];
  }

 private:
  static constexpr uint32_t kBlock = 16;

  FlatMap<uint32_t> blocks_by_key_;  // from 1
  std::vector<std::array<uint32_t, kBlock>> blocks_;
};

}  // namespace isoprof
