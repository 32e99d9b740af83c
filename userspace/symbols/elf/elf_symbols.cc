#include "symbols/elf/elf_symbols.h"

#include <algorithm>
#include <optional>

#include "symbols/elf/elfutils_call.h"

namespace isoprof {
namespace {

Symbol::Binding BindingOf(const GElf_Sym& entry) {
  switch (GELF_ST_BIND(entry.st_info)) {
    case STB_LOCAL:
      return Symbol::Binding::kLocal;
    case STB_WEAK:
      return Symbol::Binding::kWeak;
    default:
      return Symbol::Binding::kGlobal;
  }
}

// Drops a version, as in memcpy@@GLIBC_2.14, and the prefix of glibc's internal aliases.
std::string_view PublicName(std::string_view name) {
  if (name.starts_with("__GI_")) name.remove_prefix(5);
  return name.substr(0, name.find('@'));
}

std::string_view AppendTable(const ElfFile& file, Elf_Data* table, Elf_Data* strings,
                             std::vector<Symbol>& symbols) {
  if (table == nullptr || strings == nullptr || strings->d_buf == nullptr ||
      strings->d_size > kMaxSectionSize)
    return {};
  const std::string_view names(static_cast<const char*>(strings->d_buf), strings->d_size);
  symbols.reserve(symbols.size() + table->d_size / sizeof(Elf64_Sym));
  GElf_Sym entry;
  const char* unit = nullptr;
  for (int i = 0; gelf_getsym(table, i, &entry) != nullptr; ++i) {
    const int type = GELF_ST_TYPE(entry.st_info);
    if (type == STT_FILE) {
      const size_t end = names.find('\0', entry.st_name);
      unit = end != names.npos && end != entry.st_name ? &names[entry.st_name] : nullptr;
    }
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) continue;
    if (entry.st_shndx == SHN_UNDEF || entry.st_name >= names.size()) continue;
    uint64_t end = entry.st_value + entry.st_size;
    if (entry.st_shndx < file.sections().size()) {
      const Section& section = file.sections()[entry.st_shndx];
      if ((section.header.sh_flags & SHF_EXECINSTR) == 0 || !section.Contains(entry.st_value))
        continue;
      if (entry.st_size == 0) end = section.header.sh_addr + section.header.sh_size;
    }
    std::string_view name = names.substr(entry.st_name);
    name = PublicName(name.substr(0, name.find('\0')));
    // Assemblers leave marks such as $x and .L3 in the code of arm64 and RISC-V.
    if (name.empty() || name[0] == '$' || name.starts_with(".L") || end <= entry.st_value) continue;
    const Symbol::Binding binding = BindingOf(entry);
    symbols.push_back({entry.st_value, end, name, binding, entry.st_size != 0,
                       binding == Symbol::Binding::kLocal ? unit : nullptr});
  }
  return names;
}

std::optional<uint64_t> OffsetOfAddress(const ElfFile& file, uint64_t address) {
  for (const GElf_Phdr& segment : file.segments()) {
    const uint64_t offset = address - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && offset < segment.p_filesz) return segment.p_offset + offset;
  }
  return std::nullopt;
}

Elf_Data* Chunk(const ElfFile& file, uint64_t address, uint64_t size, Elf_Type type) {
  const std::optional<uint64_t> offset = OffsetOfAddress(file, address);
  if (!offset || size > kMaxSectionSize) return nullptr;
  return CallElfutils(elf_getdata_rawchunk, file.elf(), static_cast<int64_t>(*offset), size, type);
}

// Only the hash tables tell how many dynamic symbols there are.
uint64_t DynamicSymbolCount(const ElfFile& file) {
  if (const uint64_t hash = file.DynamicValue(DT_HASH)) {
    return LoadAt<uint32_t>(file.ReadAddress(hash, 8), 4);
  }
  const uint64_t hash = file.DynamicValue(DT_GNU_HASH);
  if (hash == 0) return 0;
  struct Header {
    uint32_t buckets, first_symbol, bloom_words, bloom_shift;
  };
  constexpr uint64_t kMaxChainSize = 4096;
  const auto header = LoadAt<Header>(file.ReadAddress(hash, sizeof(Header)), 0);
  const uint64_t buckets_address = hash + sizeof(Header) + uint64_t{header.bloom_words} * 8;
  const std::string buckets = file.ReadAddress(buckets_address, uint64_t{header.buckets} * 4);
  uint64_t last = 0;
  for (size_t i = 0; i < buckets.size(); i += 4)
    last = std::max<uint64_t>(last, LoadAt<uint32_t>(buckets, i));
  if (last < header.first_symbol) return 0;
  const std::string chain = file.ReadAddress(
      buckets_address + buckets.size() + (last - header.first_symbol) * 4, kMaxChainSize);
  for (size_t i = 0; i < chain.size() && (chain[i] & 1) == 0; i += 4) ++last;
  return last + 1;
}

}  // namespace

SymbolStrings AppendSymbols(const ElfFile& file, std::vector<Symbol>& symbols) {
  const Section* table = file.FindSection(".symtab");
  if (table == nullptr) table = file.FindSection(".dynsym");
  if (table != nullptr) {
    if (table->header.sh_link >= file.sections().size()) return {};
    const Section& strings = file.sections()[table->header.sh_link];
    return {AppendTable(file, CallElfutils(elf_getdata, table->handle, nullptr),
                        CallElfutils(elf_getdata, strings.handle, nullptr), symbols),
            strings.header.sh_offset};
  }
  const uint64_t count = file.sections().empty() ? DynamicSymbolCount(file) : 0;
  if (count == 0) return {};
  const uint64_t strings = file.DynamicValue(DT_STRTAB);
  return {AppendTable(
              file, Chunk(file, file.DynamicValue(DT_SYMTAB), count * sizeof(Elf64_Sym), ELF_T_SYM),
              Chunk(file, strings, file.DynamicValue(DT_STRSZ), ELF_T_BYTE), symbols),
          OffsetOfAddress(file, strings).value_or(0)};
}

}  // namespace isoprof
