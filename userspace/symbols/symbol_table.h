// A module's function symbols, sorted by address, whatever format they were read from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/flat_map.h"

namespace isoprof {

struct Symbol {
  enum class Binding : uint8_t { kGlobal, kWeak, kLocal };

  uint64_t start = 0;
  uint64_t end = 0;       // if not `sized`, only an upper bound, such as the end of its section
  std::string_view name;  // mangled; the bytes must outlive the table
  Binding binding = Binding::kGlobal;
  bool sized = true;
  const char* unit = nullptr;  // the source file of a local symbol
};

// The code that one entry of an unwind table, or of a list of function starts, covers.
struct FunctionRange {
  uint64_t start = 0;
  uint64_t end = 0;
};

// Such as lua5.4+0x1a2b0: by the start of the function, so that its samples group. Here and below,
// `preceding` is the last function that starts at or before `address`.
std::string NameWithoutSymbol(std::string_view module, uint64_t address, FunctionRange preceding);

class SymbolTable {
 public:
  SymbolTable() = default;
  // Of aliases it keeps the name that a programmer would call. Labels inside a function are
  // dropped.
  explicit SymbolTable(std::vector<Symbol> symbols);

  // The symbol that covers `address`, or null.
  const Symbol* Find(uint64_t address) const;
  // The same, but a symbol without a size ends with its own function, or where the next one starts.
  const Symbol* Find(uint64_t address, FunctionRange preceding) const;

  // The source file of a static function, if another function has its name.
  std::string_view UnitOfNamesake(const Symbol& symbol);

 private:
  std::vector<Symbol> symbols_;
  FlatMap<uint32_t> name_counts_;  // by hash; counted on first use
};

}  // namespace isoprof
