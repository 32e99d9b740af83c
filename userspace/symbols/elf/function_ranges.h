// Where functions start and end, according to .eh_frame, which stripping leaves in place.
#pragma once

#include <cstdint>
#include <vector>

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

namespace isoprof {

// Sorted by start. These come from the entries themselves, since the range that libdw gives with a
// rule is only that of the rule.
std::vector<FunctionRange> ReadFunctionRanges(const ElfFile& file);

}  // namespace isoprof
