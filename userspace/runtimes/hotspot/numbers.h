// Reads HotSpot's streams of packed numbers. A number has up to five digits of base 64, the lowest
// first, and a byte below a limit ends it. Since Java 20 no byte is zero, so each is one higher.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "runtimes/hotspot/layout.h"

namespace isoprof::hotspot {

class Numbers {
 public:
  Numbers(const Layout& layout, std::string bytes)
      : bytes_(std::move(bytes)), lowest_(layout.version >= 20 ? 1 : 0) {}

  // Past the end, all that is read is zero.
  bool ok() const { return at_ <= bytes_.size(); }

  uint8_t Byte() { return at_++ < bytes_.size() ? bytes_[at_ - 1] : 0; }

  uint32_t Unsigned() {
    constexpr uint8_t kFirstOfMore = 192;
    uint32_t value = 0;
    for (unsigned digit = 0; digit < 5; ++digit) {
      const uint8_t byte = Byte();
      value += (uint32_t{byte} - lowest_) << (6 * digit);
      if (byte < kFirstOfMore) break;
    }
    return ok() ? value : 0;
  }

  // In two's complement.
  uint32_t Signed() {
    const uint32_t folded = Unsigned();
    return (folded >> 1) ^ (0U - (folded & 1));
  }

 private:
  const std::string bytes_;
  const uint32_t lowest_;
  size_t at_ = 0;
};

}  // namespace isoprof::hotspot
