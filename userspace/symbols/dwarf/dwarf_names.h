// Source lines and inlined calls from DWARF. A unit is indexed in one pass when it is first needed,
// and after that a lookup reads only the entries of the calls that it returns.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "symbols/binary.h"
#include "symbols/dwarf/dwarf_file.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/unit_index.h"
#include "symbols/range_index.h"

namespace isoprof {

class DwarfNames {
 public:
  // Gives a skeleton's other half, or null.
  using HalfFinder = std::function<const DwarfUnit*(const DwarfUnit& skeleton)>;

  // `file` and the halves must outlive this object.
  explicit DwarfNames(const DwarfFile& file, HalfFinder find_half = nullptr);

  // The innermost call first, and none if no unit covers `address`. A function may lack its name.
  std::vector<NamedFrame> Find(uint64_t address);

 private:
  const UnitIndex& IndexOf(const DwarfUnit& unit);
  const LineTable& LinesOf(const DwarfUnit& unit);
  const DwarfUnit& UnitWithFunctions(const DwarfUnit& unit);
  std::string PathOf(const DwarfUnit& unit, DwarfValue file);
  // All but the file and line of the code.
  const NamedFrame& FunctionOf(const DwarfEntry& entry);
  std::string QualifiedName(const DwarfEntry& declaration, int depth);

  const DwarfFile& file_;
  const HalfFinder find_half_;
  std::unordered_map<const DwarfUnit*, const DwarfUnit*> halves_;
  RangeIndex units_;  // indexes into the file's units
  std::unordered_map<const DwarfUnit*, UnitIndex> indexes_;
  // By offset, since units may share one.
  std::map<std::pair<const DwarfFile*, uint64_t>, LineTable> line_tables_;
  std::unordered_map<const char*, NamedFrame> functions_;  // by the bytes of the declaration
};

}  // namespace isoprof
