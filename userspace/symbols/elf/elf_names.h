// Names the addresses of an ELF file from the best source that has them: symbols and DWARF, in the
// file or its debug file, else the start of the function's unwind entry.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/binary.h"
#include "symbols/dwarf/dwarf_names.h"
#include "symbols/elf/debug_files.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/function_ranges.h"
#include "symbols/elf/function_symbols.h"
#include "symbols/elf/plt.h"
#include "symbols/elf/split_dwarf.h"

namespace isoprof {

// The bytes live as long as `file`.
DwarfSections ReadDwarfSections(ElfFile& file);

class ElfNames {
 public:
  // Reads the symbols and opens the debug files.
  ElfNames(std::unique_ptr<ElfFile> file, const std::string& path, const FileOpener& opener);

  AddressName Name(uint64_t address);

 private:
  void LoadDwarf(ElfFile& file, const std::string& path, const FileOpener& opener);
  void NameBySymbol(uint64_t address, NamedFrame& frame);
  std::string StubName(const Section& plt, uint64_t address);
  // The last function that starts at or before `address`, or an empty range.
  FunctionRange PrecedingFunction(uint64_t address);

  std::string module_;
  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<ElfFile> shared_debug_;
  DebugFile debug_;
  FunctionSymbols symbols_;
  std::optional<DwarfFile> shared_dwarf_;
  std::optional<DwarfFile> dwarf_;
  SplitDwarf split_dwarf_;
  std::optional<DwarfNames> dwarf_names_;
  // These are read on first use.
  std::optional<std::vector<FunctionRange>> functions_;
  std::optional<SlotTargets> slot_targets_;
};

}  // namespace isoprof
