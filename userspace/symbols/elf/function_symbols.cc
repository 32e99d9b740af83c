#include "symbols/elf/function_symbols.h"

#include <algorithm>
#include <functional>
#include <memory>

#include "symbols/demangle.h"
#include "symbols/elf/elf_symbols.h"

namespace isoprof {
namespace {

uint64_t HashOfName(std::string_view name) { return std::hash<std::string_view>()(name); }

}  // namespace

FunctionSymbols::FunctionSymbols(const std::vector<const ElfFile*>& files) {
  // libelf keeps what it has read until its handle is closed, so this has handles of its own.
  std::vector<std::unique_ptr<ElfFile>> handles;
  std::vector<std::string_view> texts;
  std::vector<Symbol> symbols;
  for (const ElfFile* file : files) {
    Result<std::unique_ptr<ElfFile>> handle = ElfFile::Open(file->bytes(), {});
    if (!handle.ok()) continue;
    const SymbolStrings strings = AppendSymbols(*handles.emplace_back(std::move(*handle)), symbols);
    texts.push_back(strings.text);
    strings_.push_back(file->bytes().Slice(strings.offset, strings.text.size()));
  }
  const SymbolTable table(std::move(symbols));
  entries_.reserve(table.all().size());
  for (const Symbol& symbol : table.all()) {
    const auto holds_it = [&](std::string_view text) {
      return !std::less()(symbol.name.data(), text.data()) &&
             std::less()(symbol.name.data(), text.data() + text.size());
    };
    const auto text = std::find_if(texts.begin(), texts.end(), holds_it);
    entries_.push_back({{symbol.start, symbol.end},
                        HashOfName(symbol.name),
                        static_cast<uint32_t>(symbol.name.data() - text->data()),
                        static_cast<uint32_t>(symbol.name.size()),
                        symbol.unit ? static_cast<uint32_t>(symbol.unit - text->data()) : 0,
                        static_cast<uint8_t>(text - texts.begin()),
                        symbol.sized});
  }
}

std::string FunctionSymbols::NameOf(const Entry& entry) const {
  return strings_[entry.file].Read(entry.name, entry.name_size);
}

size_t FunctionSymbols::CountOf(uint64_t name_hash) const {
  const auto [first, last] = std::equal_range(name_hashes_.begin(), name_hashes_.end(), name_hash);
  return last - first;
}

std::string FunctionSymbols::UnitOfNamesake(const Entry& entry) {
  constexpr uint64_t kLongestUnit = 4096;
  if (entry.unit == 0) return {};
  if (name_hashes_.empty()) {
    name_hashes_.reserve(entries_.size());
    for (const Entry& other : entries_) name_hashes_.push_back(other.name_hash);
    std::sort(name_hashes_.begin(), name_hashes_.end());
  }
  const uint64_t whole = HashOfName(WithoutCloneSuffix(NameOf(entry)));
  if (CountOf(entry.name_hash) < 2 && CountOf(whole) < 2) return {};
  // A piece such as `parse.cold` is local even where its function is not.
  const auto is_whole = [&](const Entry& other) {
    return other.name_hash == whole && other.unit == entry.unit && other.file == entry.file;
  };
  if (whole != entry.name_hash && CountOf(whole) != 0 && std::ranges::none_of(entries_, is_whole))
    return {};
  return std::string(TextAt(strings_[entry.file].Read(entry.unit, kLongestUnit), 0));
}

}  // namespace isoprof
