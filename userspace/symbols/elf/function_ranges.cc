#include "symbols/elf/function_ranges.h"

#include <dwarf.h>

#include <algorithm>
#include <map>
#include <optional>

namespace isoprof {
namespace {

template <typename T>
std::optional<uint64_t> Take(std::string_view& bytes) {
  if (bytes.size() < sizeof(T)) return std::nullopt;
  const T value = LoadAt<T>(bytes, 0);
  bytes.remove_prefix(sizeof(T));
  return static_cast<uint64_t>(value);
}

// Takes a number in a DW_EH_PE_* encoding, without adding its base.
std::optional<uint64_t> TakeEncoded(std::string_view& bytes, uint8_t encoding) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_udata4:
      return Take<uint32_t>(bytes);
    case DW_EH_PE_sdata4:
      return Take<int32_t>(bytes);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return Take<uint64_t>(bytes);
    default:
      return std::nullopt;
  }
}

// `address` is where the bytes lie in memory.
std::optional<uint64_t> TakePointer(std::string_view& bytes, uint8_t encoding, uint64_t address) {
  const std::optional<uint64_t> value = TakeEncoded(bytes, encoding);
  return value && (encoding & 0x70) == DW_EH_PE_pcrel ? *value + address : value;
}

std::string_view View(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

uint8_t AddressEncoding(const Dwarf_CIE& cie) {
  std::string_view data = View(cie.augmentation_data, cie.augmentation_data_size);
  for (const char letter : std::string_view(cie.augmentation)) {
    if (letter != 'R' && letter != 'L' && letter != 'P') continue;
    const auto encoding = static_cast<uint8_t>(Take<uint8_t>(data).value_or(DW_EH_PE_omit));
    if (letter == 'R') return encoding;
    if (letter == 'P' && !TakeEncoded(data, encoding)) return DW_EH_PE_omit;
  }
  return DW_EH_PE_absptr;
}

struct Table {
  uint64_t address = 0;
  std::string bytes;
};

Table ReadTable(const ElfFile& file) {
  if (const Section* section = file.FindSection(".eh_frame")) {
    return {section->header.sh_addr, file.Read(*section)};
  }
  const GElf_Phdr* index = file.FindSegment(PT_GNU_EH_FRAME);
  if (index == nullptr) return {};
  const std::string pointer = file.Read(index->p_offset + 4, 8);
  std::string_view rest = pointer;
  const auto encoding = LoadAt<uint8_t>(file.Read(index->p_offset, 2), 1);
  const std::optional<uint64_t> address = TakePointer(rest, encoding, index->p_vaddr + 4);
  return address ? Table{*address, file.ReadAddress(*address, kMaxSectionSize)} : Table{};
}

}  // namespace

std::vector<FunctionRange> ReadFunctionRanges(const ElfFile& file) {
  if (file.arch() == Arch::kUnknown) return {};
  Table table = ReadTable(file);
  Elf_Data data{.d_buf = table.bytes.data(), .d_type = ELF_T_BYTE, .d_size = table.bytes.size()};
  std::vector<FunctionRange> ranges;
  std::map<Dwarf_Off, uint8_t> encodings;
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off offset = 0, next = 0;
       LoadAt<uint32_t>(table.bytes, offset) != 0 &&
       dwarf_next_cfi(file.header().e_ident, &data, true, offset, &next, &entry) == 0 &&
       next > offset;
       offset = next) {
    if (dwarf_cfi_cie_p(&entry)) {
      encodings[offset] = AddressEncoding(entry.cie);
      continue;
    }
    const auto encoding = encodings.find(entry.fde.CIE_pointer);
    if (encoding == encodings.end() || entry.fde.end < entry.fde.start) continue;
    std::string_view bytes = View(entry.fde.start, entry.fde.end - entry.fde.start);
    const uint64_t address = table.address + (bytes.data() - table.bytes.data());
    const std::optional<uint64_t> start = TakePointer(bytes, encoding->second, address);
    const uint64_t size = TakeEncoded(bytes, encoding->second).value_or(0);
    if (start && size != 0) ranges.push_back({*start, *start + size});
  }
  std::sort(ranges.begin(), ranges.end(),
            [](const FunctionRange& a, const FunctionRange& b) { return a.start < b.start; });
  return ranges;
}

}  // namespace isoprof
