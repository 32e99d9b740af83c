// Finds the halves of DWARF units that -gsplit-dwarf left out of a binary: in its package, which is
// BINARY.dwp, or in a .dwo file for each unit.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/binary.h"
#include "symbols/dwarf/dwarf_file.h"
#include "symbols/elf/elf_file.h"

namespace isoprof {

class SplitDwarf {
 public:
  SplitDwarf(std::string binary_path, FileOpener opener)
      : path_(std::move(binary_path)), opener_(std::move(opener)) {}

  // The unit that has the skeleton's id, or null. It lives as long as this object.
  const DwarfUnit* Find(const DwarfUnit& skeleton);

 private:
  struct Half {
    std::string bytes;  // copied, so that no .dwo file stays open
    std::optional<DwarfFile> dwarf;
  };

  const DwarfUnit* Keep(std::unique_ptr<Half> half, DwarfSections sections,
                        const DwarfUnit& skeleton);

  const std::string path_;
  const FileOpener opener_;
  std::optional<std::unique_ptr<ElfFile>> package_;  // looked for on first use
  std::vector<std::unique_ptr<Half>> halves_;
};

}  // namespace isoprof
