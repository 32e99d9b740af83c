#include "symbols/symbol_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "symbols/demangle.h"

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

const Symbol* SymbolTable::Find(uint64_t address) const {
  auto symbol = std::partition_point(symbols_.begin(), symbols_.end(),
                                     [&](const Symbol& s) { return s.start <= address; });
  if (symbol == symbols_.begin()) return nullptr;
  --symbol;
  return address < symbol->end ? &*symbol : nullptr;
}

const Symbol* SymbolTable::Find(uint64_t address, FunctionRange preceding) const {
  const Symbol* symbol = Find(address);
  if (symbol == nullptr || symbol->sized) return symbol;
  const bool has_ended = preceding.start > symbol->start ||
                         (preceding.end > symbol->start && address >= preceding.end);
  return has_ended ? nullptr : symbol;
}

std::string_view SymbolTable::UnitOfNamesake(const Symbol& symbol) {
  if (!symbol.unit) return {};
  const auto hash = [](std::string_view name) { return std::hash<std::string_view>()(name) >> 1; };
  if (name_counts_.size() == 0) {
    for (const Symbol& other : symbols_) ++name_counts_[hash(other.name)];
  }
  const std::string_view whole = WithoutCloneSuffix(symbol.name);
  if (name_counts_[hash(symbol.name)] < 2 && name_counts_[hash(whole)] < 2) return {};
  if (whole == symbol.name || name_counts_[hash(whole)] == 0) return symbol.unit;
  // A piece such as `parse.cold` is local even where its function is not.
  const auto is_whole = [&](const Symbol& other) {
    return other.unit == symbol.unit && other.name == whole;
  };
  return std::ranges::any_of(symbols_, is_whole) ? symbol.unit : "";
}

std::string NameWithoutSymbol(std::string_view module, uint64_t address, FunctionRange preceding) {
  return fmt::format("{}+{:#x}", module, address < preceding.end ? preceding.start : address);
}

}  // namespace isoprof
