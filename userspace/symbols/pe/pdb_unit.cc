#include "symbols/pe/pdb_unit.h"

#include <algorithm>
#include <utility>

namespace isoprof {
namespace {

// S_LPROC32 and S_GPROC32, and their _ID forms.
bool IsProcedureRecord(uint16_t kind) {
  return kind == 0x110f || kind == 0x1110 || kind == 0x1146 || kind == 0x1147;
}

}  // namespace

PdbUnit::PdbUnit(const PeFile& file, std::string_view symbols, std::string_view lines)
    : records_(symbols) {
  std::vector<Symbol> procedures;
  ForEachSymbolRecord(records_, [&](uint16_t kind, std::string_view fields) {
    if (!IsProcedureRecord(kind)) return;
    const PeSection* section = file.CodeSection(LoadAt<uint16_t>(fields, 32));
    const std::string_view name = TextAt(fields, 35);
    if (section == nullptr || name.empty()) return;
    const uint64_t start = uint64_t{section->range.address} + LoadAt<uint32_t>(fields, 28);
    procedures.push_back({start, start + LoadAt<uint32_t>(fields, 12), name});
  });
  procedures_ = SymbolTable(std::move(procedures));

  constexpr uint32_t kLines = 0xf2;
  constexpr uint32_t kFileChecksums = 0xf4;
  for (uint64_t at = 0; at + 8 <= lines.size();) {
    const auto kind = LoadAt<uint32_t>(lines, at);
    const std::string_view table = BytesAt(lines, at + 8, LoadAt<uint32_t>(lines, at + 4));
    if (kind == kLines) ReadLines(file, table);
    if (kind == kFileChecksums) files_ = table;
    at += 8 + (table.size() + 3) / 4 * 4;
  }
  std::stable_sort(lines_.begin(), lines_.end(),
                   [](const Line& a, const Line& b) { return a.address < b.address; });
}

void PdbUnit::ReadLines(const PeFile& file, std::string_view table) {
  constexpr uint64_t kHeaderSize = 12;  // of the table, and of each file's block in it
  const PeSection* section = file.CodeSection(LoadAt<uint16_t>(table, 4));
  if (section == nullptr) return;
  const uint64_t start = uint64_t{section->range.address} + LoadAt<uint32_t>(table, 0);
  for (uint64_t at = kHeaderSize; at < table.size();) {
    const std::string_view block = BytesAt(table, at, LoadAt<uint32_t>(table, at + 8));
    if (block.size() < kHeaderSize) return;
    const std::string_view rows =
        BytesAt(block, kHeaderSize, uint64_t{8} * LoadAt<uint32_t>(block, 4));
    for (size_t row = 0; row + 8 <= rows.size(); row += 8) {
      const uint32_t number = LoadAt<uint32_t>(rows, row + 4) & 0xffffff;
      const bool has_no_source = number == 0xfeefee || number == 0xf00f00;
      lines_.push_back({start + LoadAt<uint32_t>(rows, row), has_no_source ? 0 : number,
                        LoadAt<uint32_t>(block, 0)});
    }
    at += block.size();
  }
}

const PdbUnit::Line* PdbUnit::LineAt(uint64_t address, uint64_t procedure) const {
  const auto after = std::partition_point(lines_.begin(), lines_.end(),
                                          [&](const Line& l) { return l.address <= address; });
  return after != lines_.begin() && after[-1].address >= procedure ? &after[-1] : nullptr;
}

std::optional<NamedFrame> PdbUnit::Find(uint64_t address, std::string_view strings) const {
  const Symbol* procedure = procedures_.Find(address);
  if (procedure == nullptr) return std::nullopt;
  NamedFrame frame{.function = std::string(procedure->name)};
  const auto locate = [&](uint64_t at, std::string& file, uint32_t& number) {
    const Line* line = LineAt(at, procedure->start);
    if (!line) return;
    if (line->file < files_.size()) file = TextAt(strings, LoadAt<uint32_t>(files_, line->file));
    number = line->number;
  };
  locate(address, frame.file, frame.line);
  locate(procedure->start, frame.function_file, frame.function_line);
  return frame;
}

}  // namespace isoprof
