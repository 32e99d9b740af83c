// The names that a PE file holds itself. They have no sizes, and point into `storage`.
#pragma once

#include <string>
#include <vector>

#include "symbols/pe/pe_file.h"
#include "symbols/symbol_table.h"

namespace isoprof {

std::vector<Symbol> ReadExports(const PeFile& file, std::string& storage);

// mingw's linkers leave these in a binary until it is stripped.
std::vector<Symbol> ReadCoffFunctions(const PeFile& file, std::string& storage);

// A name without a size for the code at this offset in a section, if there is code there.
void AppendLabel(const PeSection* section, uint64_t offset, std::string_view name,
                 Symbol::Binding binding, std::vector<Symbol>& symbols);

}  // namespace isoprof
