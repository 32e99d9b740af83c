// One table of .debug_line, which gives the source file and line of each address of a unit.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "symbols/dwarf/dwarf_file.h"
#include "symbols/range_index.h"

namespace isoprof {

class LineTable {
 public:
  struct Row {
    uint64_t address = 0;  // where the row starts; it ends where the next one starts
    uint32_t file = 1;
    uint32_t line = 1;
  };

  // Reads the table of `unit`. Of a damaged table it keeps the sequences that are whole.
  explicit LineTable(const DwarfUnit& unit);

  std::optional<Row> Find(uint64_t address) const;
  // The path of a row's file or of a call's file, or empty if the table has no such file.
  std::string Path(const DwarfUnit& unit, uint64_t file) const;

 private:
  struct Header;
  struct PathName {
    DwarfValue name;
    uint64_t folder = 0;  // an index into `folders_`
  };

  static std::vector<PathName> ReadPaths(DwarfCursor& cursor, DwarfEncoding encoding);
  static std::vector<PathName> ReadOldPaths(DwarfCursor& cursor, bool are_files);
  void ReadRows(DwarfCursor cursor, const Header& header);
  void AddRow(Row row);
  void EndSequence(uint64_t address);

  std::vector<PathName> folders_;
  std::vector<PathName> files_;
  // A sequence is the rows of one stretch of code, in the order of their addresses.
  std::vector<Row> rows_;
  std::vector<uint32_t> sequence_starts_ = {0};  // indexes into `rows_`, and then its end
  RangeIndex sequences_;
};

}  // namespace isoprof
