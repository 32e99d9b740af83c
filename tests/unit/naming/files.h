// Opens the binaries that these tests read.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "symbols/dwarf/dwarf_file.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/elf_names.h"

namespace isoprof {

inline std::unique_ptr<ElfFile> OpenElfFile(const std::string& path) {
  return std::move(*ElfFile::Open(BinaryBytes(*ReadWholeFile(path)), path));
}

}  // namespace isoprof
