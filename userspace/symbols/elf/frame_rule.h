// Turns libdw's answer for one address into a FrameRule.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>

#include "symbols/elf/elf_file.h"
#include "unwind/rule.h"

namespace isoprof {

// Nothing if `table` is null, does not cover `address`, or holds what a FrameRule cannot express.
std::optional<FrameRule> ReadFrameRule(Dwarf_CFI* table, const ElfFile& file, uint64_t address);

}  // namespace isoprof
