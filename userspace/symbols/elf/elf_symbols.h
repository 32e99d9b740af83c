// Reads the function symbols of an ELF file.
#pragma once

#include <vector>

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

namespace isoprof {

// From .symtab, else from the dynamic symbols. The names point into `file`.
void AppendSymbols(const ElfFile& file, std::vector<Symbol>& symbols);

}  // namespace isoprof
