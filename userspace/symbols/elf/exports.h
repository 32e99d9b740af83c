// Looks up one symbol through an ELF file's hash table, as the loader does.
#pragma once

#include <optional>
#include <string_view>

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

namespace isoprof {

std::optional<FunctionRange> FindExport(const ElfFile& file, std::string_view name);

}  // namespace isoprof
