// Looks up one symbol of an ELF file, without building a table of them all.
#pragma once

#include <optional>
#include <string_view>

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

namespace isoprof {

// Through the hash table, as the loader does.
std::optional<FunctionRange> FindExport(const ElfFile& file, std::string_view name);
// In .symtab, if the names there take at most 8 MiB.
std::optional<FunctionRange> FindUnexported(const ElfFile& file, std::string_view name);

}  // namespace isoprof
