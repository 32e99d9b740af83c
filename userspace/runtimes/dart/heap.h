// Reads the objects of a Dart heap that has no compressed pointers. It runs in errands.
#pragma once

#include <cstdint>
#include <string>

#include "base/text.h"
#include "runtimes/target_memory.h"

namespace isoprof::dart {

struct HeapFormat {
  unsigned class_shift = 0;   // of the class's id in an object's header
  uint32_t string_class = 0;  // for strings of bytes; the next id is for wide ones
};

class Heap {
 public:
  // The VM's first classes have kept their ids.
  enum : uint32_t { kClass = 5, kPatchClass = 6, kFunction = 7, kClosureData = 9, kScript = 12 };

  Heap(TargetMemory& memory, HeapFormat format) : memory_(memory), format_(format) {}

  TargetMemory& memory() const { return memory_; }
  static bool IsObject(uint64_t word) { return word % 8 == 1 && TargetMemory::IsPlausible(word); }

  // These give zero, or nothing, if `object` is not what they read.
  template <typename T = uint64_t>
  T Field(uint64_t object, uint64_t offset) const {
    return IsObject(object) ? memory_.Load<T>(object - 1 + offset) : T{};
  }
  uint32_t ClassOf(uint64_t object) const {
    return Field<uint32_t>(object, 0) >> format_.class_shift;
  }
  std::string Text(uint64_t string) const {
    constexpr uint64_t kLongestText = 1024;
    const uint32_t width = ClassOf(string) - format_.string_class + 1;
    if (width != 1 && width != 2) return {};
    const std::string bytes =
        memory_.Bytes(string + 15, width * std::min(Field(string, 8) / 2, kLongestText));
    return Utf8OfUnits(bytes, width == 2);
  }

 private:
  TargetMemory& memory_;
  const HeapFormat format_;
};

}  // namespace isoprof::dart
