// The stubs through which a module calls other modules. They have no symbols, and many linkers
// give them no unwind entries, so both are read off their instructions.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "symbols/elf/elf_file.h"
#include "symbols/elf/function_symbols.h"
#include "unwind/rule.h"

namespace isoprof {

// The section of stubs that holds `address`, or null.
const Section* FindPlt(const ElfFile& file, uint64_t address);

std::optional<FrameRule> PltRule(const ElfFile& file, uint64_t address);

// The address of the pointer through which the stub at `address` jumps.
std::optional<uint64_t> PltSlot(const ElfFile& file, const Section& plt, uint64_t address);

// Knows which function the loader puts into each slot, from one pass over the relocations.
class SlotTargets {
 public:
  // `file` must outlive this object.
  explicit SlotTargets(const ElfFile& file);

  // The function's mangled name, or empty. `symbols` are those of the file.
  std::string Find(uint64_t slot, const FunctionSymbols& symbols) const;

 private:
  struct Target {
    uint32_t table;  // the index of a section of symbols
    uint32_t symbol;
    uint64_t addend;
  };

  const ElfFile& file_;
  std::unordered_map<uint64_t, Target> targets_;  // by slot
};

}  // namespace isoprof
