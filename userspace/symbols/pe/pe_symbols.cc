#include "symbols/pe/pe_symbols.h"

namespace isoprof {

void AppendLabel(const PeSection* section, uint64_t offset, std::string_view name,
                 Symbol::Binding binding, std::vector<Symbol>& symbols) {
  if (section == nullptr || offset >= section->range.size || name.empty()) return;
  symbols.push_back({.start = section->range.address + offset,
                     .end = section->range.end(),
                     .name = name,
                     .binding = binding,
                     .sized = false});
}

std::vector<Symbol> ReadExports(const PeFile& file, std::string& storage) {
  constexpr uint32_t kMaxExports = 1 << 16;
  const PeRange table = file.Find(PeFile::Table::kExports);
  storage = file.Read(table.address, table.size);
  const auto field = [&](size_t offset) { return LoadAt<uint32_t>(storage, offset); };
  const uint64_t count = std::min(field(24), kMaxExports);
  const std::string addresses =
      file.Read(field(28), uint64_t{4} * std::min(field(20), kMaxExports));
  const std::string names = file.Read(field(32), 4 * count);
  const std::string ordinals = file.Read(field(36), 2 * count);

  std::vector<Symbol> symbols;
  for (size_t i = 0; i < std::min(names.size() / 4, ordinals.size() / 2); ++i) {
    const auto address =
        LoadAt<uint32_t>(addresses, uint64_t{4} * LoadAt<uint16_t>(ordinals, 2 * i));
    const PeSection* section = file.CodeAt(address);
    // An address inside the table is the name of a function in another module.
    if (section == nullptr || table.Contains(address)) continue;
    AppendLabel(section, address - section->range.address,
                TextAt(storage, LoadAt<uint32_t>(names, 4 * i) - table.address),
                Symbol::Binding::kGlobal, symbols);
  }
  return symbols;
}

std::vector<Symbol> ReadCoffFunctions(const PeFile& file, std::string& storage) {
  constexpr uint8_t kExternal = 2;
  constexpr uint8_t kStatic = 3;
  constexpr uint16_t kFunctionType = 0x20;
  storage = file.ReadCoffSymbols();
  const size_t strings = storage.size();
  storage += file.ReadCoffStrings();

  std::vector<Symbol> symbols;
  for (size_t at = 0; at + kCoffSymbolSize <= strings;) {
    const std::string_view entry = BytesAt(storage, at, kCoffSymbolSize);
    at += kCoffSymbolSize * (1 + LoadAt<uint8_t>(entry, 17));
    const auto kind = LoadAt<uint8_t>(entry, 16);
    const std::string_view name = LoadAt<uint32_t>(entry, 0) != 0
                                      ? TextAt(entry, 0, 8)
                                      : TextAt(storage, strings + LoadAt<uint32_t>(entry, 4));
    // Sections have symbols too. Assembly and import stubs give theirs no type, so they rank lower.
    if ((kind != kExternal && kind != kStatic) || name.starts_with('.')) continue;
    const bool is_function = LoadAt<uint16_t>(entry, 14) == kFunctionType;
    AppendLabel(file.CodeSection(LoadAt<uint16_t>(entry, 12)), LoadAt<uint32_t>(entry, 8), name,
                is_function ? Symbol::Binding::kGlobal : Symbol::Binding::kLocal, symbols);
  }
  return symbols;
}

}  // namespace isoprof
