#include "runtimes/v8/heap.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace isoprof::v8 {
namespace {

constexpr int kMapType = 12;
constexpr int kStringLength = 12;
constexpr int kStringData = 16;

// A string's type is made of these bits.
constexpr int kFirstOtherType = 128;
constexpr int kShapeBits = 7;
enum : uint8_t { kSequential, kJoined, kExternal, kSliced, kThin = 5 };
constexpr int kOneByteBit = 8;
constexpr int kUncachedBit = 16;

}  // namespace

int Heap::TypeOf(uint64_t object) {
  const uint64_t map = Field(object, 0);
  uint16_t type = 0;
  const bool is_read =
      IsPointer(map) &&
      memory_.Read(AddressOf(map) + kMapType, {reinterpret_cast<char*>(&type), sizeof type});
  return is_read ? type : -2;
}

uint64_t Heap::Element(uint64_t array, int64_t index) {
  if (index < 0 || index >= SmallInteger(Field(array, kArrayLength))) return 0;
  return Field(array, kArrayData + 8 * index);
}

std::string Heap::Bytes(uint64_t array) {
  const int type = TypeOf(array);
  if (type != layout_.bytes_type && type != layout_.trusted_bytes_type) return {};
  return memory_.Bytes(AddressOf(array) + kArrayData, Field(array, kArrayLength) >> 32);
}

bool Heap::AppendFlat(uint64_t string, int type, uint32_t from, uint32_t count,
                      std::u16string& to) {
  uint64_t data = AddressOf(string) + kStringData;
  // The string has a pointer to its resource, and mostly one to the characters. The resource has
  // too.
  if ((type & kShapeBits) == kExternal)
    data = memory_.Load((type & kUncachedBit ? memory_.Load(data) : data) + 8);
  const uint64_t width = type & kOneByteBit ? 1 : 2;
  if (!memory_.MayHold(data + width * from, width * count)) return false;
  const size_t at = to.size();
  to.resize(at + count);
  if (!(type & kOneByteBit))
    return memory_.Read(data + 2 * uint64_t{from},
                        {reinterpret_cast<char*>(&to[at]), 2 * size_t{count}});
  const std::string bytes = memory_.Bytes(data + from, count);
  std::transform(bytes.begin(), bytes.end(), &to[at], [](uint8_t byte) { return byte; });
  return bytes.size() == count;
}

std::optional<std::u16string> Heap::Units(uint64_t string, size_t most) {
  struct Part {
    uint64_t string;
    uint32_t from, count;
  };
  const auto length_of = [&](uint64_t part) { return Field<uint32_t>(part, kStringLength); };
  std::u16string units;
  std::vector<Part> parts{{string, 0, length_of(string)}};
  if (parts[0].count > most) return std::nullopt;
  // The memory's allowance ends a cycle.
  while (!parts.empty()) {
    const auto [part, from, count] = parts.back();
    parts.pop_back();
    const int type = TypeOf(part);
    if (type < 0 || type >= kFirstOtherType || uint64_t{from} + count > length_of(part))
      return std::nullopt;
    const int shape = type & kShapeBits;
    if (count == 0) continue;
    if (shape == kSequential || shape == kExternal) {
      if (!AppendFlat(part, type, from, count, units)) return std::nullopt;
      continue;
    }
    const uint64_t first = Field(part, kStringData);
    const uint64_t second = Field(part, kStringData + 8);
    if (shape == kThin || shape == kSliced) {
      parts.push_back({first, from + (shape == kSliced ? SmallInteger(second) : 0), count});
      continue;
    }
    const uint32_t split = length_of(first);
    const uint32_t in_first = from < split ? std::min(count, split - from) : 0;
    if (count > in_first) parts.push_back({second, from + in_first - split, count - in_first});
    if (in_first > 0) parts.push_back({first, from, in_first});
  }
  return units;
}

bool Heap::IsNoStringOfAtMost(uint64_t value, size_t most) {
  const int type = TypeOf(value);
  return !IsPointer(value) || type >= kFirstOtherType ||
         (type >= 0 && Field<uint32_t>(value, kStringLength) > most);
}

std::string Heap::Text(uint64_t string, size_t most) {
  return Utf8Of(Units(string, most).value_or(u""));
}

}  // namespace isoprof::v8
