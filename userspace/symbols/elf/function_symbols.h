// The function symbols of an ELF file, in little memory. Their names stay in the file until one is
// asked for, since those of a program such as Node take 20 MB.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

namespace isoprof {

class FunctionSymbols {
 public:
  struct Entry : FunctionRange {
    uint64_t name_hash = 0;
    uint32_t name = 0;  // where it lies among its file's strings
    uint32_t name_size = 0;
    uint32_t unit = 0;  // the same for the source file of a local symbol; 0 for none
    uint8_t file = 0;
    bool sized = true;
  };

  FunctionSymbols() = default;
  // It chooses among them as SymbolTable does.
  explicit FunctionSymbols(const std::vector<const ElfFile*>& files);

  bool empty() const { return entries_.empty(); }
  // As SymbolTable's.
  const Entry* Find(uint64_t address) const { return FindSymbolIn(entries_, address); }
  const Entry* Find(uint64_t address, FunctionRange preceding) const {
    return FindSymbolIn(entries_, address, preceding);
  }

  std::string NameOf(const Entry& entry) const;
  // The source file of a static function, if another function has its name.
  std::string UnitOfNamesake(const Entry& entry);

 private:
  size_t CountOf(uint64_t name_hash) const;

  std::vector<BinaryBytes> strings_;  // by file
  std::vector<Entry> entries_;
  std::vector<uint64_t> name_hashes_;  // sorted; made on first use
};

}  // namespace isoprof
