// The addresses of the code of a unit, a function or an inlined call.
#pragma once

#include <cstdint>

#include "symbols/dwarf/dwarf_file.h"
#include "symbols/range_index.h"

namespace isoprof {

// Linkers keep the DWARF of code that they discard, and move its start to 0 or 1.
inline bool IsKeptCode(uint64_t start, uint64_t end) { return start > 1 && start < end; }

// Adds the entry's ranges to `index` under `value`. Returns whether it has any.
bool AddCodeRanges(const DwarfEntry& entry, uint32_t value, RangeIndex& index);

}  // namespace isoprof
