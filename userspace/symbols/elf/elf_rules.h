// The unwind rules of an ELF file: its tables, and rules for the code that they leave out.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "symbols/binary.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/function_symbols.h"
#include "unwind/rule.h"

namespace isoprof {

class ElfRules {
 public:
  explicit ElfRules(std::unique_ptr<ElfFile> file) : file_(std::move(file)) {}

  const ElfFile& file() const { return *file_; }
  std::optional<FrameRule> Find(uint64_t address);
  // See RuleSource::FindRuleAtHand.
  bool FindAtHand(uint64_t address, std::optional<FrameRule>& rule);
  InferredRules Infer(uint64_t address);

 private:
  std::optional<FrameRule> FindInTables(uint64_t address, bool* needs_code = nullptr);
  bool IsEntryCode(uint64_t address);
  uint64_t MeasureEntryCode();

  std::unique_ptr<ElfFile> file_;
  // Each is read on first use.
  std::optional<std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)>> eh_frame_;
  std::optional<Dwarf_CFI*> debug_frame_;  // owned by file_
  std::optional<uint64_t> entry_size_;
  std::optional<FunctionSymbols> symbols_;
};

}  // namespace isoprof
