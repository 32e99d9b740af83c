// The units and entries of one file's DWARF, as far as naming needs them. It belongs to one thread.
//
// libdw is not used for this because it cannot survive a failed allocation: its table of a unit's
// abbreviations asserts that malloc succeeds, and that would abort a VM that records itself. Here a
// failed allocation throws std::bad_alloc.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "symbols/dwarf/abbreviations.h"
#include "symbols/dwarf/forms.h"

namespace isoprof {

class DwarfFile;
struct DwarfUnit;

// The contents of .debug_info and the others. Each is untrusted, may be empty, and is no larger
// than kMaxSectionSize, so that an offset fits in 32 bits.
struct DwarfSections {
  std::string_view info, abbrev, str, str_offsets, addr, line, line_str, ranges, rnglists;
};

// A node of a unit's tree, such as a function, with those of its attributes that naming uses.
struct DwarfEntry {
  const DwarfUnit* unit = nullptr;
  uint32_t offset = 0;  // in .debug_info
  uint32_t next = 0;    // the offset of the following entry, which is the first child if it has one
  uint32_t tag = 0;     // 0 for the entry that ends a list of children
  bool has_children = false;
  DwarfValue name, linkage_name, decl_file, decl_line, decl_column, call_file, call_line;
  DwarfValue origin;  // the entry that this one completes, or is an instance of
  DwarfValue low_pc, high_pc, ranges;
};

// What the compiler wrote for one source file.
struct DwarfUnit {
  DwarfFile* file = nullptr;
  uint32_t begin = 0;  // offsets in .debug_info: of the header, the first entry and the end
  uint32_t root = 0;
  uint32_t end = 0;
  DwarfEncoding encoding;
  const Abbreviations* abbreviations = nullptr;
  // These are attributes of the first entry.
  DwarfValue folder, line_table;
  uint64_t language = 0, base_address = 0, str_offsets_base = 0, addr_base = 0, rnglists_base = 0;
  // With -gsplit-dwarf a unit is a skeleton, which has the addresses and lines, and a half in
  // another file, which has the functions. Both have one id.
  DwarfValue split_name;
  uint64_t split_id = 0, split_ranges_base = 0;
  const DwarfUnit* skeleton = nullptr;  // of such a half

  // Each gives nothing if the value is absent, of another kind, or damaged.
  std::optional<DwarfEntry> Entry(uint64_t offset) const;
  std::optional<DwarfEntry> Follow(DwarfValue reference) const;
  std::optional<uint64_t> Address(DwarfValue value) const;
  std::string_view Text(DwarfValue value) const;
};

// The number at `index` in a table of numbers of `size` bytes that starts at `base`.
std::optional<uint64_t> IndexedNumber(std::string_view section, uint64_t base, uint64_t index,
                                      uint8_t size);

// The string at `offset` in a section, cut at 64 KB.
std::string_view DwarfTextAt(std::string_view section, uint64_t offset);

class DwarfFile {
 public:
  // Reads the header and the first entry of every unit. `shared` is the file into which dwz moved
  // common parts, or null. It and the sections must outlive this object.
  // With `skeleton`, the file is that unit's other half.
  DwarfFile(const DwarfSections& sections, DwarfFile* shared, const DwarfUnit* skeleton = nullptr);
  DwarfFile(const DwarfFile&) = delete;
  DwarfFile& operator=(const DwarfFile&) = delete;

  const DwarfSections& sections() const { return sections_; }
  const std::vector<DwarfUnit>& units() const { return units_; }
  uint64_t entries_read() const { return entries_read_; }

  // A file can point a million entries at one long table. So every reader of tables counts the
  // bytes that it has read, and no table is read once they come to several times the file's size.
  bool MayReadTables() const { return table_bytes_ <= most_table_bytes_; }
  void CountTableBytes(uint64_t count) { table_bytes_ += count; }

 private:
  friend struct DwarfUnit;

  void AddUnit(DwarfUnit unit, DwarfCursor header);
  std::optional<DwarfEntry> Entry(uint64_t offset) const;

  DwarfSections sections_;
  DwarfFile* shared_;
  std::vector<DwarfUnit> units_;                               // in the order of the file
  std::unordered_map<uint64_t, Abbreviations> abbreviations_;  // by offset
  uint64_t most_table_bytes_;
  uint64_t table_bytes_ = 0;
  uint64_t entries_read_ = 0;
};

}  // namespace isoprof
