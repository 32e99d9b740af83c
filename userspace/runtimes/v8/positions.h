// V8's tables from an offset in code to a place in the source.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace isoprof::v8 {

// A place in a script, and the inlined call that it belongs to.
class Position {
 public:
  explicit Position(uint64_t bits) : bits_(bits) {}

  // In code units from the script's start; -1 if unknown.
  int32_t offset() const {
    return bits_ & 1 ? -1 : static_cast<int32_t>(bits_ >> 1 & 0x3fffffff) - 1;
  }
  // An index into the code's inlined calls; -1 for the function itself.
  int32_t inlining() const { return static_cast<int32_t>(bits_ >> 31 & 0xffff) - 1; }

 private:
  uint64_t bits_;
};

// The last entry at or before `offset`, in the table of bytecode or of optimized code.
std::optional<Position> FindPosition(std::string_view table, int64_t offset, bool has_two_flags);

// The offset of the bytecode that baseline code runs at `offset`; -1 in its prologue. `table` has
// the size of each bytecode's machine code, and `sizes` is Build::bytecode_sizes.
std::optional<int64_t> FindBytecodeOffset(std::string_view table, std::string_view bytecode,
                                          std::string_view sizes, uint64_t offset);

}  // namespace isoprof::v8
