// An entry of .debug_info starts with a code. The abbreviation of that code, in .debug_abbrev,
// gives the entry's tag and says which attributes follow, and in which forms.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "symbols/dwarf/cursor.h"

namespace isoprof {

struct AttributeForm {
  uint64_t name = 0;
  uint64_t form = 0;
  int64_t constant = 0;  // the value itself, for DW_FORM_implicit_const
};

// Reads the next attribute of an abbreviation, and gives none after the last.
std::optional<AttributeForm> ReadAttributeForm(DwarfCursor& cursor);

class Abbreviations {
 public:
  // Indexes the table that starts at `offset`. A damaged abbreviation ends the table.
  Abbreviations(std::string_view section, uint64_t offset);

  // How many bytes of the section were read.
  uint64_t size() const { return size_; }

  // The cursor stands at the abbreviation's tag. It has failed if there is no such code.
  DwarfCursor Find(uint64_t code) const;

 private:
  struct Place {
    uint32_t code;
    uint32_t offset;
  };

  std::string_view section_;
  std::vector<Place> places_;  // sorted by code
  uint64_t size_ = 0;
};

}  // namespace isoprof
