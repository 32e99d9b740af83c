// Reads the function symbols of an ELF file.
#pragma once

#include <vector>

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

namespace isoprof {

// The table that the names of a file's symbols are views into.
struct SymbolStrings {
  std::string_view text;
  uint64_t offset = 0;  // in the file
};

// From .symtab, else from the dynamic symbols. The names point into `file`.
SymbolStrings AppendSymbols(const ElfFile& file, std::vector<Symbol>& symbols);

}  // namespace isoprof
