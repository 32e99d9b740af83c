#include "symbols/dwarf/code_ranges.h"

#include <dwarf.h>

namespace isoprof {
namespace {

// Before DWARF 5, a list is pairs of addresses in .debug_ranges.
template <typename Add>
void ReadRangePairs(const DwarfUnit& unit, DwarfCursor& list, Add add) {
  const uint8_t size = unit.encoding.address_size;
  const uint64_t new_base = size == 4 ? UINT32_MAX : UINT64_MAX;
  for (uint64_t base = unit.base_address;;) {
    const uint64_t start = list.Fixed(size);
    const uint64_t end = list.Fixed(size);
    if (!list.ok() || (start == 0 && end == 0)) return;
    if (start == new_base) {
      base = end;
    } else {
      add(base + start, base + end);
    }
  }
}

// In DWARF 5, each item of a list in .debug_rnglists starts with its kind.
template <typename Add>
void ReadRangeItems(const DwarfUnit& unit, DwarfCursor& list, Add add) {
  const auto direct = [&] { return list.Fixed(unit.encoding.address_size); };
  const auto indexed = [&] {
    const auto address = unit.Address({DwarfValue::Kind::kAddressIndex, list.Unsigned()});
    if (!address) list.Fail();
    return address.value_or(0);
  };
  for (uint64_t base = unit.base_address;;) {
    uint64_t start = 0;
    uint64_t end = 0;
    // clang-format off
    switch (list.Byte()) {
      case DW_RLE_base_address:  base = direct(); continue;
      case DW_RLE_base_addressx: base = indexed(); continue;
      case DW_RLE_offset_pair:   start = base + list.Unsigned(); end = base + list.Unsigned(); break;
      case DW_RLE_start_end:     start = direct(); end = direct(); break;
      case DW_RLE_startx_endx:   start = indexed(); end = indexed(); break;
      case DW_RLE_start_length:  start = direct(); end = start + list.Unsigned(); break;
      case DW_RLE_startx_length: start = indexed(); end = start + list.Unsigned(); break;
      default:                   return;
    }
    // clang-format on
    if (list.ok()) add(start, end);
  }
}

std::optional<uint64_t> RangeListOffset(const DwarfUnit& unit, DwarfValue ranges) {
  if (ranges.kind == DwarfValue::Kind::kNumber)
    return ranges.number + (unit.skeleton ? unit.skeleton->split_ranges_base : 0);
  if (ranges.kind != DwarfValue::Kind::kRangesIndex) return std::nullopt;
  const std::optional<uint64_t> offset = IndexedNumber(
      unit.file->sections().rnglists, unit.rnglists_base, ranges.number, unit.encoding.offset_size);
  return offset ? std::optional(unit.rnglists_base + *offset) : std::nullopt;
}

}  // namespace

bool AddCodeRanges(const DwarfEntry& entry, uint32_t value, RangeIndex& index) {
  const DwarfUnit& unit = *entry.unit;
  bool any = false;
  const auto add = [&](uint64_t start, uint64_t end) {
    if (!IsKeptCode(start, end)) return;
    index.Add(start, end, value);
    any = true;
  };
  if (const std::optional<uint64_t> low = unit.Address(entry.low_pc); low && entry.high_pc) {
    const bool is_length = entry.high_pc.kind == DwarfValue::Kind::kNumber;
    add(*low, is_length ? *low + entry.high_pc.number : unit.Address(entry.high_pc).value_or(0));
    return any;
  }

  const std::optional<uint64_t> offset = RangeListOffset(unit, entry.ranges);
  if (!offset || !unit.file->MayReadTables()) return false;
  const DwarfSections& sections = unit.file->sections();
  const bool has_items = unit.encoding.version >= 5;
  DwarfCursor list(has_items ? sections.rnglists : sections.ranges, *offset);
  const uint64_t start = list.offset();
  has_items ? ReadRangeItems(unit, list, add) : ReadRangePairs(unit, list, add);
  unit.file->CountTableBytes(list.offset() - start);
  return any;
}

}  // namespace isoprof
