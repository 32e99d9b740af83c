#include "symbols/dwarf/dwarf_file.h"

#include <dwarf.h>

#include <algorithm>

#include "symbols/binary_bytes.h"

namespace isoprof {
namespace {

// Calls `keep(entry, name, value)` for each attribute.
template <typename Keep>
std::optional<DwarfEntry> ReadDwarfEntry(const DwarfUnit& unit, uint64_t offset, Keep keep) {
  if (offset < unit.root) return std::nullopt;
  DwarfCursor cursor(unit.file->sections().info.substr(0, unit.end), offset);
  DwarfEntry entry{.unit = &unit, .offset = static_cast<uint32_t>(offset)};
  if (const uint64_t code = cursor.Unsigned()) {
    DwarfCursor abbreviation = unit.abbreviations->Find(code);
    if (!abbreviation.ok()) return std::nullopt;
    entry.tag = static_cast<uint32_t>(abbreviation.Unsigned());
    entry.has_children = abbreviation.Byte() == DW_CHILDREN_yes;
    while (const std::optional<AttributeForm> attribute = ReadAttributeForm(abbreviation)) {
      keep(entry, attribute->name,
           attribute->form == DW_FORM_implicit_const
               ? DwarfValue{DwarfValue::Kind::kNumber, static_cast<uint64_t>(attribute->constant)}
               : ReadDwarfValue(cursor, attribute->form, unit.encoding));
    }
  }
  entry.next = static_cast<uint32_t>(cursor.offset());
  return cursor.ok() ? std::optional(entry) : std::nullopt;
}

void KeepInEntry(DwarfEntry& entry, uint64_t name, DwarfValue value) {
  // clang-format off
  switch (name) {
    case DW_AT_name:              entry.name = value; break;
    case DW_AT_MIPS_linkage_name:
    case DW_AT_linkage_name:      entry.linkage_name = value; break;
    case DW_AT_decl_file:         entry.decl_file = value; break;
    case DW_AT_decl_line:         entry.decl_line = value; break;
    case DW_AT_decl_column:       entry.decl_column = value; break;
    case DW_AT_call_file:         entry.call_file = value; break;
    case DW_AT_call_line:         entry.call_line = value; break;
    case DW_AT_call_origin:
    case DW_AT_abstract_origin:   entry.origin = value; break;
    case DW_AT_specification:     if (!entry.origin) entry.origin = value; break;
    case DW_AT_low_pc:            entry.low_pc = value; break;
    case DW_AT_high_pc:           entry.high_pc = value; break;
    case DW_AT_ranges:            entry.ranges = value; break;
    default:                      break;
  }
  // clang-format on
}

void KeepInUnit(DwarfUnit& unit, uint64_t name, DwarfValue value) {
  // clang-format off
  switch (name) {
    case DW_AT_comp_dir:         unit.folder = value; break;
    case DW_AT_stmt_list:        unit.line_table = value; break;
    case DW_AT_language:         unit.language = value.number; break;
    case DW_AT_str_offsets_base: unit.str_offsets_base = value.number; break;
    case DW_AT_GNU_addr_base:
    case DW_AT_addr_base:        unit.addr_base = value.number; break;
    case DW_AT_rnglists_base:    unit.rnglists_base = value.number; break;
    case DW_AT_GNU_dwo_name:
    case DW_AT_dwo_name:         unit.split_name = value; break;
    case DW_AT_GNU_dwo_id:       unit.split_id = value.number; break;
    case DW_AT_GNU_ranges_base:  unit.split_ranges_base = value.number; break;
    default:                     break;
  }
  // clang-format on
}

// A half's own tables start right after their headers, which they have from DWARF 5 on.
void TakeBasesOfHalf(DwarfUnit& half) {
  half.addr_base = half.skeleton->addr_base;
  half.base_address = half.skeleton->base_address;
  if (half.encoding.version < 5) return;
  const uint64_t length_size = half.encoding.offset_size == 8 ? 12 : 4;
  half.str_offsets_base = length_size + 4;
  half.rnglists_base = length_size + 8;
}

}  // namespace

std::optional<uint64_t> IndexedNumber(std::string_view section, uint64_t base, uint64_t index,
                                      uint8_t size) {
  if (index > section.size()) return std::nullopt;
  DwarfCursor cursor(section, base);
  cursor.Skip(index * size);
  const uint64_t number = cursor.Fixed(size);
  return cursor.ok() ? std::optional(number) : std::nullopt;
}

std::string_view DwarfTextAt(std::string_view section, uint64_t offset) {
  return TextAt(section, offset, 64 << 10);
}

std::optional<DwarfEntry> DwarfUnit::Entry(uint64_t offset) const {
  ++file->entries_read_;
  return ReadDwarfEntry(*this, offset, KeepInEntry);
}

std::optional<DwarfEntry> DwarfUnit::Follow(DwarfValue reference) const {
  switch (reference.kind) {
    case DwarfValue::Kind::kUnitReference:
      return Entry(begin + reference.number);
    case DwarfValue::Kind::kReference:
      return file->Entry(reference.number);
    case DwarfValue::Kind::kSharedReference:
      return file->shared_ ? file->shared_->Entry(reference.number) : std::nullopt;
    default:
      return std::nullopt;
  }
}

std::optional<uint64_t> DwarfUnit::Address(DwarfValue value) const {
  if (value.kind == DwarfValue::Kind::kAddress) return value.number;
  if (value.kind != DwarfValue::Kind::kAddressIndex) return std::nullopt;
  return IndexedNumber(file->sections().addr, addr_base, value.number, encoding.address_size);
}

std::string_view DwarfUnit::Text(DwarfValue value) const {
  const DwarfSections& sections = file->sections();
  switch (value.kind) {
    case DwarfValue::Kind::kTextInPlace:
      return DwarfTextAt(sections.info, value.number);
    case DwarfValue::Kind::kText:
      return DwarfTextAt(sections.str, value.number);
    case DwarfValue::Kind::kLineText:
      return DwarfTextAt(sections.line_str, value.number);
    case DwarfValue::Kind::kSharedText:
      return file->shared_ ? DwarfTextAt(file->shared_->sections().str, value.number) : "";
    case DwarfValue::Kind::kTextIndex: {
      const std::optional<uint64_t> offset =
          IndexedNumber(sections.str_offsets, str_offsets_base, value.number, encoding.offset_size);
      return offset ? DwarfTextAt(sections.str, *offset) : "";
    }
    default:
      return {};
  }
}

DwarfFile::DwarfFile(const DwarfSections& sections, DwarfFile* shared, const DwarfUnit* skeleton)
    : sections_(sections),
      shared_(shared),
      most_table_bytes_(uint64_t{8} *
                        (sections.info.size() + sections.abbrev.size() + sections.line.size() +
                         sections.ranges.size() + sections.rnglists.size())) {
  for (uint32_t offset = 0; offset < sections.info.size() && MayReadTables();) {
    DwarfCursor header(sections.info, offset);
    DwarfUnit unit{.file = this,
                   .begin = offset,
                   .encoding = {.offset_size = header.EnterUnit()},
                   .skeleton = skeleton};
    offset = unit.end = static_cast<uint32_t>(header.end());
    AddUnit(unit, header);
  }
}

// A unit that is damaged, or of an unknown version, is left out.
void DwarfFile::AddUnit(DwarfUnit unit, DwarfCursor header) {
  DwarfEncoding& encoding = unit.encoding;
  encoding.version = static_cast<uint16_t>(header.Fixed(2));
  if (encoding.version < 2 || encoding.version > 5) return;
  const uint8_t type = encoding.version == 5 ? header.Byte() : uint8_t{DW_UT_compile};
  if (encoding.version == 5) encoding.address_size = header.Byte();
  const uint64_t table = header.Fixed(encoding.offset_size);
  if (encoding.version < 5) encoding.address_size = header.Byte();
  const bool is_split = type == DW_UT_skeleton || type == DW_UT_split_compile;
  if (is_split) unit.split_id = header.Fixed(8);
  const bool may_have_code = type == DW_UT_compile || type == DW_UT_partial || is_split;
  if (!header.ok() || !may_have_code) return;
  if (encoding.address_size != 4 && encoding.address_size != 8) return;
  unit.root = static_cast<uint32_t>(header.offset());

  const auto [found, is_new] = abbreviations_.try_emplace(table, sections_.abbrev, table);
  if (is_new) CountTableBytes(found->second.size());
  unit.abbreviations = &found->second;

  const auto keep = [&](DwarfEntry& entry, uint64_t name, DwarfValue value) {
    KeepInEntry(entry, name, value);
    KeepInUnit(unit, name, value);
  };
  const std::optional<DwarfEntry> root = ReadDwarfEntry(unit, unit.root, keep);
  if (!root) return;
  unit.base_address = unit.Address(root->low_pc).value_or(0);
  if (unit.skeleton) TakeBasesOfHalf(unit);
  units_.push_back(unit);
}

std::optional<DwarfEntry> DwarfFile::Entry(uint64_t offset) const {
  const auto unit = std::partition_point(
      units_.begin(), units_.end(), [&](const DwarfUnit& other) { return other.end <= offset; });
  return unit == units_.end() ? std::nullopt : unit->Entry(offset);
}

}  // namespace isoprof
