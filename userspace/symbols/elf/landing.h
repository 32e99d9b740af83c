// The last instructions of a throw. libgcc writes the registers and return address of the frame
// that catches over those that it has saved of its own caller, and its unwind tables do not say so.
#pragma once

#include <cstdint>

#include "symbols/elf/elf_file.h"

namespace isoprof {

// For an address in an x86-64 function that ends in __builtin_eh_return.
bool IsLandingException(const ElfFile& file, uint64_t address);

}  // namespace isoprof
