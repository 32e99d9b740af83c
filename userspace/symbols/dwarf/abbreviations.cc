#include "symbols/dwarf/abbreviations.h"

#include <dwarf.h>

#include <algorithm>

namespace isoprof {

std::optional<AttributeForm> ReadAttributeForm(DwarfCursor& cursor) {
  AttributeForm attribute{.name = cursor.Unsigned(), .form = cursor.Unsigned()};
  if (attribute.name == 0 && attribute.form == 0) return std::nullopt;
  if (attribute.form == DW_FORM_implicit_const) attribute.constant = cursor.Signed();
  return attribute;
}

Abbreviations::Abbreviations(std::string_view section, uint64_t offset) : section_(section) {
  // Some forms take no room in an entry, so only this bounds the time to read an entry of one byte.
  constexpr int kMostAttributes = 128;
  DwarfCursor cursor(section, offset);
  const uint64_t start = cursor.offset();
  while (const uint64_t code = cursor.Unsigned()) {
    const Place place{static_cast<uint32_t>(code), static_cast<uint32_t>(cursor.offset())};
    cursor.Unsigned();  // the tag
    cursor.Byte();      // whether it has children
    int count = 0;
    while (count <= kMostAttributes && ReadAttributeForm(cursor)) ++count;
    if (!cursor.ok() || count > kMostAttributes || code > UINT32_MAX) break;
    places_.push_back(place);
  }
  size_ = cursor.offset() - start;
  places_.shrink_to_fit();
  std::sort(places_.begin(), places_.end(), [](Place a, Place b) { return a.code < b.code; });
}

DwarfCursor Abbreviations::Find(uint64_t code) const {
  // Compilers number their abbreviations from 1, without gaps.
  if (code - 1 < places_.size() && places_[code - 1].code == code) {
    return {section_, places_[code - 1].offset};
  }
  const auto place = std::partition_point(places_.begin(), places_.end(),
                                          [&](Place other) { return other.code < code; });
  return {section_, place != places_.end() && place->code == code ? place->offset : UINT64_MAX};
}

}  // namespace isoprof
