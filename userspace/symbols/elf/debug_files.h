// Finds the files that hold a stripped binary's names. Each search gives null unless it finds
// a file that provably belongs to the binary.
#pragma once

#include <memory>
#include <string>

#include "symbols/binary.h"
#include "symbols/elf/elf_file.h"

namespace isoprof {

struct DebugFile {
  std::unique_ptr<ElfFile> file;
  std::string path;
};

// Null unless `path` is absolute, and an ELF file.
std::unique_ptr<ElfFile> TryOpenElf(const std::string& path, const FileOpener& opener);

// By build id, then by .gnu_debuglink, in the places where gdb looks.
DebugFile FindDebugFile(const ElfFile& binary, const std::string& path, const FileOpener& opener);

// Whether dwz has moved a part of `debug` into a file that several debug files share.
bool NeedsSharedDebugFile(const ElfFile& debug);
// That file. `path` is that of `debug`.
std::unique_ptr<ElfFile> FindSharedDebugFile(const ElfFile& debug, const std::string& path,
                                             const FileOpener& opener);

// The compressed symbol table in .gnu_debugdata.
std::unique_ptr<ElfFile> OpenMiniDebugInfo(const ElfFile& binary);

}  // namespace isoprof
