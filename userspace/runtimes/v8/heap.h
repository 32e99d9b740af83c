// The objects of V8's heap. A pointer to one has its lowest bit set, and a small integer stands in
// the upper half of its word. Each read checks an object's type, and gives nothing for another.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtimes/target_memory.h"
#include "runtimes/v8/layout.h"

namespace isoprof::v8 {

// These offsets are the same in all the versions that are read.
constexpr int kArrayLength = 8;
constexpr int kArrayData = 16;
constexpr int kCodeStream = 32;
constexpr int kCodeStart = 40;
constexpr int kScriptSource = 8;
constexpr int kScriptName = 16;
constexpr int kScriptLineOffset = 24;
constexpr int kScriptColumnOffset = 32;
constexpr int kScriptKind = 48;
constexpr int kScriptId = 64;
constexpr int kScriptWasmModule = 80;
constexpr int kScriptSourceUrl = 112;

constexpr bool IsPointer(uint64_t word) { return (word & 1) != 0; }
constexpr int32_t SmallInteger(uint64_t word) { return static_cast<int32_t>(word >> 32); }

class Heap {
 public:
  // Both must outlive it.
  Heap(TargetMemory& memory, const Layout& layout) : memory_(memory), layout_(layout) {}

  TargetMemory& memory() { return memory_; }
  const Layout& layout() const { return layout_; }

  // A weak pointer serves as well as any.
  static uint64_t AddressOf(uint64_t object) { return object & ~uint64_t{3}; }
  // -2 if it is no object.
  int TypeOf(uint64_t object);
  template <typename T = uint64_t>
  T Field(uint64_t object, int64_t offset) {
    return IsPointer(object) ? memory_.Load<T>(AddressOf(object) + offset) : T{};
  }
  // Of an array of words.
  uint64_t Element(uint64_t array, int64_t index);
  // The contents of an array of bytes.
  std::string Bytes(uint64_t array);

  // Nothing if it is no string, or has more than `most` code units.
  std::optional<std::u16string> Units(uint64_t string, size_t most);
  // As UTF-8; empty in those cases.
  std::string Text(uint64_t string, size_t most = 4096);
  // Whether that is why Units() gives nothing, and not a read that has failed.
  bool IsNoStringOfAtMost(uint64_t value, size_t most);

 private:
  bool AppendFlat(uint64_t string, int type, uint32_t from, uint32_t count, std::u16string& to);

  TargetMemory& memory_;
  const Layout& layout_;
};

}  // namespace isoprof::v8
