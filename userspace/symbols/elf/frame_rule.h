// Turns libdw's answer for one address into a FrameRule.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>

#include "symbols/elf/elf_file.h"
#include "unwind/rule.h"

namespace isoprof {

// Nothing if `table` is null, does not cover `address`, or holds what a FrameRule cannot express.
// With `needs_code` it does not read the file, and sets that if the rule depends on the code.
std::optional<FrameRule> ReadFrameRule(Dwarf_CFI* table, const ElfFile& file, uint64_t address,
                                       bool* needs_code = nullptr);

}  // namespace isoprof
