// A target's memory, as an errand reads it. All of it is untrusted, and may change between two
// reads. Each read is paid from an allowance, so no structure in it can keep a reader busy.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/units.h"

namespace isoprof {

// A JIT's code that is read longer than this after a capture may have replaced the code that ran.
constexpr int64_t kMostLagOfRead = 40 * kMillisecond;

class TargetMemory {
 public:
  // `source` is read by address. In tests it is a snapshot.
  explicit TargetMemory(std::shared_ptr<const ByteSource> source) : source_(std::move(source)) {}

  // Sets the allowance, in bytes. A read costs at least as much as a page.
  void Allow(uint64_t bytes) { allowance_ = bytes; }
  uint64_t allowance() const { return allowance_; }
  bool is_spent() const { return allowance_ == 0; }

  // Returns whether it has read all.
  bool Read(uint64_t address, std::span<char> into) {
    if (!Pay(into.size()) || !IsPlausible(address)) return false;
    const Result<size_t> count = source_->ReadAt(address, into);
    return count.ok() && *count == into.size();
  }

  // These give zero, or nothing, if they cannot read all.
  template <typename T = uint64_t>
  T Load(uint64_t address) {
    T value{};
    return Read(address, {reinterpret_cast<char*>(&value), sizeof value}) ? value : T{};
  }
  std::string Bytes(uint64_t address, uint64_t size) { return Many<std::string>(address, size); }
  std::vector<uint64_t> Words(uint64_t address, uint64_t count) {
    return Many<std::vector<uint64_t>>(address, count);
  }

  // Up to its NUL. It gives nothing if there is none within `most` bytes.
  std::string Text(uint64_t address, size_t most) {
    // A piece that starts at a multiple of this lies in one page.
    constexpr uint64_t kPiece = 128;
    for (std::string text; text.size() <= most;) {
      const uint64_t at = address + text.size();
      const std::string piece = Bytes(at, kPiece - at % kPiece);
      if (piece.empty()) break;
      text += piece;
      if (const size_t end = text.find('\0'); end <= most) return text.substr(0, end);
    }
    return {};
  }

  // For a size that may be any number: false if making room for it would be in vain.
  bool MayHold(uint64_t address, uint64_t size) {
    char last = 0;
    return size <= 16 * kPage || (size <= kLargestRead && Read(address + size - 1, {&last, 1}));
  }

  // Whether a user's memory could lie there.
  static bool IsPlausible(uint64_t address) { return address >= kPage && address >> 56 == 0; }

 private:
  static constexpr uint64_t kPage = 4096;
  static constexpr uint64_t kLargestRead = 128 << 20;

  bool Pay(uint64_t bytes) {
    const bool can_pay = bytes < allowance_ && kPage < allowance_ - bytes;
    allowance_ = can_pay ? allowance_ - bytes - kPage : 0;
    return can_pay;
  }

  template <typename List>
  List Many(uint64_t address, uint64_t count) {
    constexpr size_t kSize = sizeof(typename List::value_type);
    if (count > allowance_ / kSize || !MayHold(address, count * kSize)) return {};
    List list(count, 0);
    if (!Read(address, {reinterpret_cast<char*>(list.data()), count * kSize})) list.clear();
    return list;
  }

  std::shared_ptr<const ByteSource> source_;
  uint64_t allowance_ = 0;
};

}  // namespace isoprof
