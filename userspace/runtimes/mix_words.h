// Makes one key of several words.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace isoprof {

// Never the one value that a FlatMap cannot hold, nor an address of a user's memory.
inline uint64_t MixWords(std::initializer_list<uint64_t> words) {
  uint64_t mixed = 0;
  for (const uint64_t word : words) {
    mixed = (mixed ^ word) * 0x9e3779b97f4a7c15;
    mixed ^= mixed >> 29;
  }
  return mixed >> 2 | uint64_t{1} << 63;
}

}  // namespace isoprof
