// A process's memory for an errand that makes many small reads near each other. Each block is read
// once.
#pragma once

#include <memory>
#include <string>

#include "base/flat_map.h"
#include "runtimes/target_memory.h"

namespace isoprof {

class CachedMemory final : public ByteSource {
 public:
  explicit CachedMemory(std::shared_ptr<const ByteSource> source) : source_(std::move(source)) {}

  Result<size_t> ReadAt(uint64_t address, std::span<char> into) const override {
    if (into.size() > kBlock) return source_->ReadAt(address, into);
    if (blocks_.size() >= kMostBlocks) blocks_.Clear();
    size_t done = 0;
    while (done < into.size()) {
      const uint64_t at = address + done;
      Block& block = blocks_[at / kBlock];
      if (!std::exchange(block.is_read, true))
        block.bytes = ReadPart(*source_, at - at % kBlock, kBlock);
      if (at % kBlock >= block.bytes.size()) break;
      done += block.bytes.copy(into.data() + done, into.size() - done, at % kBlock);
    }
    return done;
  }

 private:
  static constexpr uint64_t kBlock = 1024;
  static constexpr size_t kMostBlocks = 2048;
  struct Block {
    std::string bytes;
    bool is_read = false;
  };

  const std::shared_ptr<const ByteSource> source_;
  mutable FlatMap<Block> blocks_;
};

// For one errand's reading. It has no allowance until it is given one.
inline TargetMemory Cached(std::shared_ptr<const ByteSource> source) {
  return TargetMemory(std::make_shared<CachedMemory>(std::move(source)));
}

}  // namespace isoprof
