// The forms in which DWARF 2 to 5 write the value of an attribute.
#pragma once

#include <cstdint>

#include "symbols/dwarf/cursor.h"

namespace isoprof {

// The facts from the header of a unit or a line table that decide the size of a form.
struct DwarfEncoding {
  uint16_t version = 0;
  uint8_t offset_size = 0;
  uint8_t address_size = 0;
};

// A value as it is written. The kind says what `number` means, and DwarfUnit looks it up.
struct DwarfValue {
  enum class Kind : uint8_t {
    kAbsent,  // also a block, or another value that naming has no use for
    kNumber,  // a constant, or an offset in a section that the attribute implies
    kAddress,
    kAddressIndex,
    kTextInPlace,  // an offset in the section that holds the value
    kText,         // an offset in .debug_str
    kLineText,     // an offset in .debug_line_str
    kSharedText,   // an offset in the .debug_str of the shared file
    kTextIndex,
    kUnitReference,    // an offset from the start of the unit
    kReference,        // an offset in .debug_info
    kSharedReference,  // an offset in the .debug_info of the shared file
    kRangesIndex,
  };

  Kind kind = Kind::kAbsent;
  uint64_t number = 0;

  explicit operator bool() const { return kind != Kind::kAbsent; }
};

// An unknown form has no known size, so it fails the cursor.
DwarfValue ReadDwarfValue(DwarfCursor& cursor, uint64_t form, DwarfEncoding encoding);

}  // namespace isoprof
