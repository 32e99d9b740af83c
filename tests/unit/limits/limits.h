// The limits in docs/formats.md. Past one, a reader must stop early and hold little memory.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "base/bytes.h"
#include "tests/support/counted_heap.h"

namespace isoprof {

constexpr size_t kMiB = size_t{1} << 20;

class Limits : public testing::Test {
 protected:
  Limits() { TakePeakHeapBytes(); }

  static void ExpectPeakBelow(size_t bytes) { EXPECT_LT(TakePeakHeapBytes(), bytes); }
};

// A file that starts with `head`, and then repeats `piece` for a terabyte.
class EndlessBytes final : public ByteSource {
 public:
  static constexpr uint64_t kSize = uint64_t{1} << 40;

  explicit EndlessBytes(std::string head, const std::string& piece = {'\0'})
      : head_(std::move(head)) {
    while (pieces_.size() < 4096) pieces_ += piece;
  }

  Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override {
    if ((bytes_read += into.size()) > 256 * kMiB) return Error{"the reader does not stop"};
    for (size_t at = 0; at < into.size();) {
      const uint64_t from = offset + at;
      at += from < head_.size()
                ? head_.copy(&into[at], into.size() - at, from)
                : pieces_.copy(&into[at], into.size() - at, (from - head_.size()) % pieces_.size());
    }
    return into.size();
  }

  mutable uint64_t bytes_read = 0;

 private:
  std::string head_;
  std::string pieces_;
};

}  // namespace isoprof
