// The form in which the recipes of interpreters keep their frames. A chain is the frames of one
// thread of the VM, the leaf first, between a head and a tail. Each of those is a record of 4
// words.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace isoprof {

// The first word of a head may hold flags above its low byte.
enum : int64_t { kNoFunction = 0, kChainHead = 1, kChainTail = 2, kChainFlag = 256 };

struct ChainHead {
  uint64_t flags = 0;
  uint64_t context = 0;  // what all its functions belong to, such as an isolate
  uint64_t words[2] = {};
};

struct SeenFrame {
  uint64_t key = kNoFunction;  // a fingerprint of its function, from a digest
  uint64_t address = 0;        // of that function
  uint64_t position = 0;
  uint64_t extra = 0;
};

struct Chain {
  ChainHead head;
  std::vector<SeenFrame> frames;
  bool is_whole = false;  // the walk has reached the root, and has kept a tail
  uint64_t tail[3] = {};
};

// `findings` start with the recipe's id.
std::vector<Chain> ChainsOf(std::span<const uint64_t> findings);

}  // namespace isoprof
