#include "symbols/symbol_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace isoprof {
namespace {

// Lower is better. A weak `read` is the public name of a global `__read`.
auto AliasRank(const Symbol& symbol) {
  return std::tuple(!symbol.sized, symbol.binding == Symbol::Binding::kLocal,
                    symbol.name.find_first_not_of('_'), symbol.name.size(), symbol.binding,
                    symbol.name);
}

}  // namespace

SymbolTable::SymbolTable(std::vector<Symbol> symbols) : symbols_(std::move(symbols)) {
  std::sort(symbols_.begin(), symbols_.end(), [](const Symbol& a, const Symbol& b) {
    return a.start != b.start ? a.start < b.start : AliasRank(a) < AliasRank(b);
  });
  size_t kept = 0;
  for (const Symbol& symbol : symbols_) {
    if (kept > 0) {
      const Symbol& last = symbols_[kept - 1];
      const bool inside = symbol.sized ? symbol.end <= last.end : symbol.start < last.end;
      if (symbol.start == last.start || (last.sized && inside)) continue;
    }
    symbols_[kept++] = symbol;
  }
  symbols_.resize(kept);
}

std::string NameWithoutSymbol(std::string_view module, uint64_t address, FunctionRange preceding) {
  return fmt::format("{}+{:#x}", module, address < preceding.end ? preceding.start : address);
}

}  // namespace isoprof
