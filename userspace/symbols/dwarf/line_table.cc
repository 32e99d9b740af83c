#include "symbols/dwarf/line_table.h"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "symbols/dwarf/code_ranges.h"

namespace isoprof {

// The rows are written as a program, and these numbers give its opcodes their meaning.
struct LineTable::Header {
  uint64_t instruction_size = 0;
  int8_t line_base = 0;
  uint8_t line_range = 0;
  uint8_t first_special_opcode = 0;
  std::array<uint8_t, 256> operand_counts{};
};

LineTable::LineTable(const DwarfUnit& unit) {
  if (unit.line_table.kind != DwarfValue::Kind::kNumber || !unit.file->MayReadTables()) return;
  DwarfCursor cursor(unit.file->sections().line, unit.line_table.number);
  DwarfEncoding encoding{.offset_size = cursor.EnterUnit()};
  unit.file->CountTableBytes(cursor.end() - cursor.offset());
  encoding.version = static_cast<uint16_t>(cursor.Fixed(2));
  if (encoding.version < 2 || encoding.version > 5) return;
  if (encoding.version == 5) {
    encoding.address_size = cursor.Byte();
    cursor.Byte();  // the size of a segment selector
  }
  const uint64_t header_size = cursor.Fixed(encoding.offset_size);
  DwarfCursor program = cursor;
  program.Skip(header_size);

  Header header{.instruction_size = cursor.Byte()};
  if (encoding.version >= 4) cursor.Byte();  // operations in an instruction, for VLIW processors
  cursor.Byte();                             // whether rows begin statements
  header.line_base = static_cast<int8_t>(cursor.Byte());
  header.line_range = cursor.Byte();
  header.first_special_opcode = cursor.Byte();
  for (int opcode = 1; opcode < header.first_special_opcode; ++opcode) {
    header.operand_counts[opcode] = cursor.Byte();
  }
  folders_ = encoding.version == 5 ? ReadPaths(cursor, encoding) : ReadOldPaths(cursor, false);
  files_ = encoding.version == 5 ? ReadPaths(cursor, encoding) : ReadOldPaths(cursor, true);
  if (!cursor.ok() || header.line_range == 0) {
    files_.clear();
    return;
  }
  ReadRows(program, header);
  rows_.shrink_to_fit();
  sequences_.Seal();
}

// In DWARF 5, a list first says which fields its items have.
std::vector<LineTable::PathName> LineTable::ReadPaths(DwarfCursor& cursor, DwarfEncoding encoding) {
  std::vector<std::pair<uint64_t, uint64_t>> fields(cursor.Byte());
  for (auto& [content, form] : fields) {
    content = cursor.Unsigned();
    form = cursor.Unsigned();
  }
  std::vector<PathName> paths;
  for (uint64_t count = cursor.Unsigned(); paths.size() < count && cursor.ok();) {
    const uint64_t start = cursor.offset();
    PathName& path = paths.emplace_back();
    for (const auto& [content, form] : fields) {
      const DwarfValue value = ReadDwarfValue(cursor, form, encoding);
      if (content == DW_LNCT_path) path.name = value;
      if (content == DW_LNCT_directory_index) path.folder = value.number;
    }
    if (cursor.offset() == start) cursor.Fail();  // Empty items could fill any amount of memory.
  }
  return paths;
}

// Before DWARF 5, a list counts from 1 and ends with an empty name. Folder 0 is the unit's own.
std::vector<LineTable::PathName> LineTable::ReadOldPaths(DwarfCursor& cursor, bool are_files) {
  std::vector<PathName> paths(1);
  for (;;) {
    PathName path{.name = {DwarfValue::Kind::kTextInPlace, cursor.offset()}};
    if (cursor.Text().empty()) return paths;
    if (are_files) {
      path.folder = cursor.Unsigned();
      cursor.Unsigned();  // the file's time
      cursor.Unsigned();  // and its size
    }
    paths.push_back(path);
  }
}

void LineTable::ReadRows(DwarfCursor cursor, const Header& header) {
  Row row;
  const auto advance = [&](uint64_t count) { row.address += count * header.instruction_size; };
  while (!cursor.AtEnd()) {
    const uint8_t opcode = cursor.Byte();
    if (opcode >= header.first_special_opcode) {
      const int special = opcode - header.first_special_opcode;
      advance(special / header.line_range);
      row.line += header.line_base + special % header.line_range;
      AddRow(row);
      continue;
    }
    switch (opcode) {
      case 0: {  // An extended opcode follows its size.
        const uint64_t size = cursor.Unsigned();
        DwarfCursor operation = cursor;
        cursor.Skip(size);
        const uint8_t extended = size == 0 ? 0 : operation.Byte();
        if (extended == DW_LNE_set_address) row.address = operation.Fixed(size - 1);
        if (extended == DW_LNE_end_sequence) EndSequence(std::exchange(row, {}).address);
        break;
      }
      case DW_LNS_copy:
        AddRow(row);
        break;
      case DW_LNS_advance_pc:
        advance(cursor.Unsigned());
        break;
      case DW_LNS_const_add_pc:
        advance((255 - header.first_special_opcode) / header.line_range);
        break;
      case DW_LNS_fixed_advance_pc:
        row.address += cursor.Fixed(2);
        break;
      case DW_LNS_advance_line:
        row.line += static_cast<uint32_t>(cursor.Signed());
        break;
      case DW_LNS_set_file:
        row.file = static_cast<uint32_t>(cursor.Unsigned());
        break;
      default:
        for (int i = 0; i < header.operand_counts[opcode]; ++i) cursor.Unsigned();
    }
  }
}

// Of several rows at one address, the last one describes the instruction.
void LineTable::AddRow(Row row) {
  if (rows_.size() > sequence_starts_.back() && rows_.back().address == row.address)
    rows_.pop_back();
  rows_.push_back(row);
}

void LineTable::EndSequence(uint64_t address) {
  const auto first = rows_.begin() + sequence_starts_.back();
  const auto is_before = [](const Row& a, const Row& b) { return a.address < b.address; };
  if (first == rows_.end() || !IsKeptCode(first->address, address) ||
      !std::is_sorted(first, rows_.end(), is_before)) {
    rows_.erase(first, rows_.end());
    return;
  }
  sequences_.Add(first->address, address, static_cast<uint32_t>(sequence_starts_.size() - 1));
  sequence_starts_.push_back(static_cast<uint32_t>(rows_.size()));
}

std::optional<LineTable::Row> LineTable::Find(uint64_t address) const {
  const std::optional<uint32_t> sequence = sequences_.Find(address);
  if (!sequence) return std::nullopt;
  return std::partition_point(rows_.begin() + sequence_starts_[*sequence],
                              rows_.begin() + sequence_starts_[*sequence + 1],
                              [&](const Row& row) { return row.address <= address; })[-1];
}

std::string LineTable::Path(const DwarfUnit& unit, uint64_t file) const {
  if (file >= files_.size() || files_[file].folder >= folders_.size()) return {};
  const auto text = [&](const PathName& path) {
    if (path.name.kind != DwarfValue::Kind::kTextInPlace) return unit.Text(path.name);
    return DwarfTextAt(unit.file->sections().line, path.name.number);
  };
  std::filesystem::path path = text(files_[file]);
  if (path.empty()) return {};
  const PathName& folder = folders_[files_[file].folder];
  path = text(folder) / path;
  // The path may start with the unit's folder already, which is relative in reproducible builds.
  const std::string_view own_folder = unit.Text(unit.folder);
  if (!folder.name || !path.native().starts_with(own_folder)) {
    path = own_folder / path;
  }
  // Units reach one header by different ways, such as "build/../x.h", and its lines must add up.
  return path.lexically_normal().string();
}

}  // namespace isoprof
