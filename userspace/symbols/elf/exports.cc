#include "symbols/elf/exports.h"

#include <algorithm>
#include <functional>

namespace isoprof {
namespace {

std::optional<FunctionRange> Search(const ElfFile& file, const Section* table,
                                    const Section* strings, std::string_view name) {
  constexpr uint64_t kLargestTable = 8 << 20;
  if (!table || !strings || file.arch() == Arch::kUnknown ||
      table->header.sh_size > kLargestTable || strings->header.sh_size > kLargestTable)
    return std::nullopt;
  const std::string names = file.Read(*strings);
  if (std::search(names.begin(), names.end(),
                  std::boyer_moore_horspool_searcher(name.begin(), name.end())) == names.end())
    return std::nullopt;
  const std::string symbols = file.Read(*table);
  for (size_t at = 0; at < symbols.size(); at += sizeof(Elf64_Sym)) {
    const auto symbol = LoadAt<Elf64_Sym>(symbols, at);
    if (symbol.st_shndx != SHN_UNDEF && TextAt(names, symbol.st_name, name.size() + 1) == name)
      return FunctionRange{symbol.st_value, symbol.st_value + symbol.st_size};
  }
  return std::nullopt;
}

}  // namespace

std::optional<FunctionRange> FindExport(const ElfFile& file, std::string_view name) {
  constexpr uint64_t kLongestChain = 256;
  const Section* table = file.FindSection(".gnu.hash");
  const Section* symbols = file.FindSection(".dynsym");
  const Section* strings = file.FindSection(".dynstr");
  // As with --hash-style=sysv.
  if (!table) return Search(file, symbols, strings, name);
  if (!symbols || !strings || file.arch() == Arch::kUnknown) return std::nullopt;
  struct Header {
    uint32_t bucket_count, first_symbol, filter_words, shift;
  };
  const auto header = LoadAt<Header>(file.Read(table->header.sh_offset, sizeof(Header)), 0);
  if (header.bucket_count == 0) return std::nullopt;
  uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
  const uint64_t buckets =
      table->header.sh_offset + sizeof header + uint64_t{8} * header.filter_words;
  const uint64_t first =
      LoadAt<uint32_t>(file.Read(buckets + uint64_t{4} * (hash % header.bucket_count), 4), 0);
  if (first == 0 || first < header.first_symbol) return std::nullopt;
  const std::string chain = file.Read(
      buckets + 4 * (header.bucket_count + first - header.first_symbol), 4 * kLongestChain);
  for (uint64_t i = 0; i < chain.size() / 4; ++i) {
    // The low bit marks the end of the chain.
    const auto entry = LoadAt<uint32_t>(chain, 4 * i);
    if ((entry | 1) == (hash | 1)) {
      const auto symbol = LoadAt<Elf64_Sym>(
          file.Read(symbols->header.sh_offset + (first + i) * sizeof(Elf64_Sym), sizeof(Elf64_Sym)),
          0);
      if (symbol.st_shndx != SHN_UNDEF &&
          TextAt(file.Read(strings->header.sh_offset + symbol.st_name, name.size() + 1), 0) == name)
        return FunctionRange{symbol.st_value, symbol.st_value + symbol.st_size};
    }
    if (entry & 1) break;
  }
  return std::nullopt;
}

std::optional<FunctionRange> FindUnexported(const ElfFile& file, std::string_view name) {
  return Search(file, file.FindSection(".symtab"), file.FindSection(".strtab"), name);
}

}  // namespace isoprof
