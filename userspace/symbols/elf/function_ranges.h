// Where functions start and end, according to .eh_frame, which stripping leaves in place.
#pragma once

#include <cstdint>
#include <vector>

#include "symbols/elf/elf_file.h"

namespace isoprof {

struct FunctionRange {
  uint64_t start = 0;
  uint64_t end = 0;
};

// Sorted by start. These come from the entries themselves, since the range that libdw gives with a
// rule is only that of the rule.
std::vector<FunctionRange> ReadFunctionRanges(const ElfFile& file);

}  // namespace isoprof
