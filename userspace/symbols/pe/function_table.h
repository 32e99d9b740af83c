// The x64 function table (.pdata), and the unwind information (.xdata) that it points to.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "symbols/pe/pe_file.h"
#include "symbols/symbol_table.h"

namespace isoprof {

// What the prologue of one piece of a function does.
struct UnwindInfo {
  uint32_t start = 0;  // of the piece
  uint8_t version = 0;
  uint8_t prologue_size = 0;
  uint8_t frame_register = 0;  // in the CPU's numbering
  uint8_t frame_offset = 0;    // in bytes
  std::string codes;           // two bytes a slot; the prologue's last instruction comes first
};

class FunctionTable {
 public:
  explicit FunctionTable(const PeFile& file);

  // False if the table is cut short or is not for x64, so that a missing entry means nothing.
  bool whole() const { return whole_; }

  // The last entry that starts at or before `address`; empty if there is none.
  FunctionRange Preceding(uint64_t address) const;

  std::vector<FunctionRange> Pieces() const;
  // The information of the piece around `address`, and then of each that it is chained to. The
  // last is the function's entry. Empty if there is no such piece, or any of it is damaged.
  std::vector<UnwindInfo> Chain(uint64_t address) const;

 private:
  struct Entry {
    uint32_t start;
    uint32_t end;
    uint32_t info;
  };
  Entry PrecedingEntry(uint64_t address) const;

  const PeFile& file_;
  std::vector<Entry> entries_;
  bool whole_ = false;
};

}  // namespace isoprof
