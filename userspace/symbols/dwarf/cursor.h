// Reads the numbers and strings of an untrusted, little-endian DWARF section, front to back.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace isoprof {

// A read past the end gives 0, and so does every read after it. A caller can therefore read a whole
// record, and ask ok() once.
class DwarfCursor {
 public:
  DwarfCursor(std::string_view section, uint64_t offset) : bytes_(section) { Skip(offset); }

  bool ok() const { return ok_; }
  bool AtEnd() const { return at_ == bytes_.size(); }
  uint64_t offset() const { return at_; }
  uint64_t end() const { return bytes_.size(); }

  void Fail() {
    ok_ = false;
    at_ = bytes_.size();
  }

  void Skip(uint64_t count) {
    if (count > bytes_.size() - at_) return Fail();
    at_ += count;
  }

  uint64_t Fixed(uint64_t size) {
    uint64_t value = 0;
    if (size > sizeof value) Fail();
    Skip(size);
    if (ok_ && size != 0) std::memcpy(&value, bytes_.data() + at_ - size, size);
    return value;
  }
  uint8_t Byte() { return static_cast<uint8_t>(Fixed(1)); }
  uint64_t Unsigned() { return Leb128(false); }
  int64_t Signed() { return static_cast<int64_t>(Leb128(true)); }

  // Reads up to the next NUL, and steps over that.
  std::string_view Text() {
    const std::string_view rest = bytes_.substr(at_);
    const std::string_view text = rest.substr(0, rest.find('\0'));
    Skip(text.size() + 1);
    return text;
  }

  // Reads the length that starts a unit or a line table, and makes the end of that the cursor's
  // end. Returns how many bytes an offset takes in it.
  uint8_t EnterUnit() {
    uint64_t length = Fixed(4);
    const bool is_long = length == UINT32_MAX;
    if (is_long) length = Fixed(8);
    if (length > bytes_.size() - at_) Fail();
    if (ok_) bytes_ = bytes_.substr(0, at_ + length);
    return is_long ? 8 : 4;
  }

 private:
  uint64_t Leb128(bool is_signed) {
    constexpr int kMostBits = 16 * 7;  // Linkers may pad a number.
    uint64_t value = 0;
    for (int bits = 0; bits < kMostBits && !AtEnd();) {
      const auto byte = static_cast<uint8_t>(bytes_[at_++]);
      if (bits < 64) value |= uint64_t{byte & 0x7fU} << bits;
      bits += 7;
      if ((byte & 0x80) != 0) continue;
      return is_signed && bits < 64 && (byte & 0x40) != 0 ? value | ~uint64_t{0} << bits : value;
    }
    Fail();
    return 0;
  }

  std::string_view bytes_;
  size_t at_ = 0;
  bool ok_ = true;
};

}  // namespace isoprof
