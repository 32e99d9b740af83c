#include "symbols/pe/pe_file.h"

namespace isoprof {

Result<PeFile> PeFile::Open(const BinaryBytes& bytes, const std::string& name) {
  constexpr uint64_t kCoffHeaderSize = 24;  // with the signature
  constexpr uint64_t kSectionHeaderSize = 40;
  constexpr uint16_t kMaxSections = 1024;
  constexpr uint16_t kMachineAmd64 = 0x8664;
  constexpr uint16_t kMagic64 = 0x20b;
  constexpr uint32_t kExecutable = 0x20000000;

  const uint64_t start = LoadAt<uint32_t>(bytes.Read(0x3c, 4), 0);
  const std::string coff = bytes.Read(start, kCoffHeaderSize);
  if (coff.size() != kCoffHeaderSize || !coff.starts_with(std::string_view("PE\0\0", 4)))
    return Unreadable(name, "its PE header is damaged");
  const auto count = LoadAt<uint16_t>(coff, 6);
  const auto optional_size = LoadAt<uint16_t>(coff, 20);
  if (count > kMaxSections) return Unreadable(name, "it has more than 1,024 sections");
  const std::string optional = bytes.Read(start + kCoffHeaderSize, optional_size);
  const std::string sections =
      bytes.Read(start + kCoffHeaderSize + optional_size, count * kSectionHeaderSize);
  if (sections.size() != count * kSectionHeaderSize)
    return Unreadable(name, "its PE header is cut short");

  PeFile file(bytes);
  const bool wide = LoadAt<uint16_t>(optional, 0) == kMagic64;
  if (wide && LoadAt<uint16_t>(coff, 4) == kMachineAmd64) file.arch_ = Arch::kX86_64;
  file.symbols_offset_ = LoadAt<uint32_t>(coff, 12);
  if (file.symbols_offset_ != 0) file.symbols_size_ = LoadAt<uint32_t>(coff, 16) * kCoffSymbolSize;
  const size_t tables = wide ? 112 : 96;
  for (size_t i = 0; i < file.tables_.size() && i < LoadAt<uint32_t>(optional, tables - 4); ++i) {
    file.tables_[i] = {LoadAt<uint32_t>(optional, tables + 8 * i),
                       LoadAt<uint32_t>(optional, tables + 8 * i + 4)};
  }
  for (size_t at = 0; at < sections.size(); at += kSectionHeaderSize) {
    const auto field = [&](size_t offset) { return LoadAt<uint32_t>(sections, at + offset); };
    file.sections_.push_back({.range = {field(12), field(8) != 0 ? field(8) : field(16)},
                              .file_offset = field(20),
                              .file_size = field(16),
                              .executable = (field(36) & kExecutable) != 0});
  }
  return file;
}

std::optional<CodeView> PeFile::ReadCodeView() const {
  constexpr uint32_t kEntrySize = 28;
  constexpr uint32_t kMaxSize = 4096;
  constexpr uint32_t kCodeViewType = 2;
  const PeRange table = Find(Table::kDebug);
  const std::string entries = Read(table.address, std::min(table.size, kMaxSize));
  for (size_t at = 0; at < entries.size(); at += kEntrySize) {
    if (LoadAt<uint32_t>(entries, at + 12) != kCodeViewType) continue;
    const std::string record = bytes_.Read(LoadAt<uint32_t>(entries, at + 24),
                                           std::min(LoadAt<uint32_t>(entries, at + 16), kMaxSize));
    if (record.size() < 24 || !record.starts_with("RSDS")) continue;
    return CodeView{record.substr(4, 16), LoadAt<uint32_t>(record, 20),
                    std::string(TextAt(record, 24))};
  }
  return std::nullopt;
}

const PeSection* PeFile::SectionAt(uint64_t address) const {
  for (const PeSection& section : sections_) {
    if (section.range.Contains(address)) return &section;
  }
  return nullptr;
}

const PeSection* PeFile::CodeAt(uint64_t address) const {
  const PeSection* section = SectionAt(address);
  return section != nullptr && section->executable ? section : nullptr;
}

const PeSection* PeFile::CodeSection(uint32_t number) const {
  const uint32_t index = number - 1;
  return index < sections_.size() && sections_[index].executable ? &sections_[index] : nullptr;
}

std::string PeFile::Read(uint64_t address, uint64_t size) const {
  const PeSection* section = SectionAt(address);
  if (section == nullptr) return {};
  return bytes_.Slice(section->file_offset, section->file_size)
      .Read(address - section->range.address, size);
}

std::string PeFile::ReadCoffSymbols() const { return bytes_.Read(symbols_offset_, symbols_size_); }

std::string PeFile::ReadCoffStrings() const {
  if (symbols_size_ == 0) return {};
  const uint64_t start = symbols_offset_ + symbols_size_;
  return bytes_.Read(start, LoadAt<uint32_t>(bytes_.Read(start, 4), 0));
}

}  // namespace isoprof
