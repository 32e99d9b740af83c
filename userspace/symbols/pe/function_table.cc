#include "symbols/pe/function_table.h"

#include <algorithm>

namespace isoprof {

FunctionTable::FunctionTable(const PeFile& file) : file_(file) {
  if (file.arch() != Arch::kX86_64) return;
  const PeRange table = file.Find(PeFile::Table::kFunctions);
  const std::string bytes = file.Read(table.address, table.size);
  whole_ = bytes.size() == table.size;
  for (size_t at = 0; at < bytes.size(); at += sizeof(Entry)) {
    const auto entry = LoadAt<Entry>(bytes, at);
    if (entry.start < entry.end) entries_.push_back(entry);
  }
  std::sort(entries_.begin(), entries_.end(),
            [](const Entry& a, const Entry& b) { return a.start < b.start; });
}

FunctionTable::Entry FunctionTable::PrecedingEntry(uint64_t address) const {
  const auto after = std::partition_point(entries_.begin(), entries_.end(),
                                          [&](const Entry& e) { return e.start <= address; });
  return after == entries_.begin() ? Entry{} : after[-1];
}

std::vector<FunctionRange> FunctionTable::Pieces() const {
  std::vector<FunctionRange> pieces;
  for (const Entry& entry : entries_) pieces.push_back({entry.start, entry.end});
  return pieces;
}

FunctionRange FunctionTable::Preceding(uint64_t address) const {
  const Entry entry = PrecedingEntry(address);
  return {entry.start, entry.end};
}

std::vector<UnwindInfo> FunctionTable::Chain(uint64_t address) const {
  constexpr int kMaxLinks = 32;
  constexpr size_t kMaxInfoSize = 4 + 2 * 256 + sizeof(Entry);
  constexpr uint8_t kChained = 0x20;
  Entry entry = PrecedingEntry(address);
  if (address >= entry.end) return {};
  std::vector<UnwindInfo> chain;
  for (int links = 0; links < kMaxLinks; ++links) {
    if (entry.info % 2 != 0) {  // it shares the information of another entry
      entry = LoadAt<Entry>(file_.Read(entry.info - 1, sizeof(Entry)), 0);
      continue;
    }
    const std::string bytes = file_.Read(entry.info, kMaxInfoSize);
    const auto byte = [&](size_t at) { return LoadAt<uint8_t>(bytes, at); };
    const size_t slots = byte(2);
    const uint8_t version = byte(0) & 7;
    if (bytes.size() < 4 + 2 * slots || (version != 1 && version != 2)) break;
    chain.push_back({.start = entry.start,
                     .version = version,
                     .prologue_size = byte(1),
                     .frame_register = static_cast<uint8_t>(byte(3) & 0x0f),
                     .frame_offset = static_cast<uint8_t>(byte(3) & 0xf0),
                     .codes = bytes.substr(4, 2 * slots)});
    if ((byte(0) & kChained) == 0) return chain;
    entry = LoadAt<Entry>(bytes, 4 + 2 * (slots + slots % 2));
  }
  return {};
}

}  // namespace isoprof
