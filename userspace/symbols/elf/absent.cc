// Stands in for this folder on systems that have no elfutils, and run no ELF files.
#include "symbols/elf/elf_binary.h"

namespace isoprof {

Result<std::unique_ptr<Binary>> OpenElf(const BinaryBytes&, const std::string& path, FileOpener) {
  return Unreadable(path, "it is an ELF file, which isoprof reads only on Linux");
}

}  // namespace isoprof
