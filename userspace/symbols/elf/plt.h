// The stubs through which a module calls other modules. They have no symbols, and many linkers
// give them no unwind entries, so both are read off their instructions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"
#include "unwind/rule.h"

namespace isoprof {

// The section of stubs that holds `address`, or null.
const Section* FindPlt(const ElfFile& file, uint64_t address);

std::optional<FrameRule> PltRule(const ElfFile& file, uint64_t address);

// The address of the pointer through which the stub at `address` jumps.
std::optional<uint64_t> PltSlot(const ElfFile& file, const Section& plt, uint64_t address);

// The mangled name of the function that the loader puts into `slot`, or empty.
std::string SlotTarget(const ElfFile& file, const SymbolTable& symbols, uint64_t slot);

}  // namespace isoprof
