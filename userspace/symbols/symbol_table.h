// A module's function symbols, sorted by address, whatever format they were read from.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

// The one of the sorted `symbols` that covers `address`, or null.
template <typename Entry>
const Entry* FindSymbolIn(const std::vector<Entry>& symbols, uint64_t address) {
  auto symbol = std::partition_point(symbols.begin(), symbols.end(),
                                     [&](const Entry& entry) { return entry.start <= address; });
  if (symbol == symbols.begin()) return nullptr;
  --symbol;
  return address < symbol->end ? &*symbol : nullptr;
}

// The same, but a symbol without a size ends with its own function, or where the next one starts.
template <typename Entry>
const Entry* FindSymbolIn(const std::vector<Entry>& symbols, uint64_t address,
                          FunctionRange preceding) {
  const Entry* symbol = FindSymbolIn(symbols, address);
  if (symbol == nullptr || symbol->sized) return symbol;
  const bool has_ended = preceding.start > symbol->start ||
                         (preceding.end > symbol->start && address >= preceding.end);
  return has_ended ? nullptr : symbol;
}

class SymbolTable {
 public:
  SymbolTable() = default;
  // Of aliases it keeps the name that a programmer would call. Labels inside a function are
  // dropped.
  explicit SymbolTable(std::vector<Symbol> symbols);

  const std::vector<Symbol>& all() const { return symbols_; }
  const Symbol* Find(uint64_t address) const { return FindSymbolIn(symbols_, address); }
  const Symbol* Find(uint64_t address, FunctionRange preceding) const {
    return FindSymbolIn(symbols_, address, preceding);
  }

 private:
  std::vector<Symbol> symbols_;
};

}  // namespace isoprof
