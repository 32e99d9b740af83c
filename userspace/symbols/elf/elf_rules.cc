#include "symbols/elf/elf_rules.h"

#include <algorithm>
#include <vector>

#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/elfutils_call.h"
#include "symbols/elf/frame_rule.h"
#include "symbols/elf/plt.h"
#include "symbols/x86/inference.h"

namespace isoprof {
namespace {

// Enough for the loader's _start and _dl_start_user together.
constexpr uint64_t MaxEntrySize(Arch arch) { return arch == Arch::kX86_64 ? 96 : 192; }

}  // namespace

std::optional<FrameRule> ElfRules::Find(uint64_t address) {
  if (file_->arch() == Arch::kUnknown) return std::nullopt;
  if (auto rule = FindInTables(address)) return rule;
  if (IsEntryCode(address)) {
    return FrameRule{.return_address = RegistersOf(file_->arch()).return_address,
                     .outermost = true};
  }
  return PltRule(*file_, address);
}

bool ElfRules::FindAtHand(uint64_t address, std::optional<FrameRule>& rule) {
  if (!eh_frame_) return false;
  bool needs_code = false;
  rule = debug_frame_ ? FindInTables(address, &needs_code)
                      : ReadFrameRule(eh_frame_->get(), *file_, address, &needs_code);
  if (rule || needs_code) return !needs_code;
  return debug_frame_ && address - file_->header().e_entry >= MaxEntrySize(file_->arch()) &&
         FindPlt(*file_, address) == nullptr;
}

InferredRules ElfRules::Infer(uint64_t address) {
  if (!symbols_) symbols_ = FunctionSymbols({file_.get()});
  InferredRules rules;
  // A symbol without a size may be any label, and a cold piece is entered with a frame in place.
  const FunctionSymbols::Entry* symbol = symbols_->Find(address);
  if (symbol && symbol->sized && symbols_->NameOf(*symbol).find(".cold") == std::string::npos)
    rules.function_start = symbol->start;
  if (file_->arch() != Arch::kX86_64) return rules;
  const InstructionSource read = [this](uint64_t at, uint64_t size) {
    return file_->ReadAddress(at, size);
  };
  rules.if_interrupted = InferX86Rule(read, address, rules.function_start);
  rules.if_calling = InferX86RuleOfCall(read, address + 1, rules.function_start);
  return rules;
}

std::optional<FrameRule> ElfRules::FindInTables(uint64_t address, bool* needs_code) {
  // libdw goes through a table that has no index only as far as it must. An address that no entry
  // covers makes it go to the end, so that later lookups are quick.
  const auto read_whole = [&](Dwarf_CFI* table) { ReadFrameRule(table, *file_, INT64_MAX); };
  if (!eh_frame_) {
    eh_frame_.emplace(CallElfutils(dwarf_getcfi_elf, file_->elf()), dwarf_cfi_end);
    read_whole(eh_frame_->get());
  }
  if (auto rule = ReadFrameRule(eh_frame_->get(), *file_, address, needs_code)) return rule;
  if (!debug_frame_) {
    debug_frame_ = file_->OpenDebugFrame();
    read_whole(*debug_frame_);
  }
  return ReadFrameRule(*debug_frame_, *file_, address, needs_code);
}

bool ElfRules::IsEntryCode(uint64_t address) {
  const uint64_t offset = address - file_->header().e_entry;
  if (offset >= MaxEntrySize(file_->arch())) return false;
  if (!entry_size_) entry_size_ = MeasureEntryCode();
  return offset < *entry_size_;
}

uint64_t ElfRules::MeasureEntryCode() {
  const uint64_t entry = file_->header().e_entry;
  // Some linkers give a library the start of its code as an entry point, which nothing enters.
  const bool is_library =
      file_->FindSegment(PT_INTERP) == nullptr && file_->DynamicValue(DT_NEEDED) != 0;
  if (entry == 0 || is_library) return 0;

  uint64_t size = 0;
  while (size < MaxEntrySize(file_->arch()) && !FindInTables(entry + size) &&
         FindPlt(*file_, entry + size) == nullptr) {
    ++size;
  }
  if (size == 0) return 0;
  std::vector<Symbol> symbols;
  AppendSymbols(*file_, symbols);
  for (const Symbol& symbol : symbols) {
    if (symbol.start > entry && symbol.name != "_dl_start_user") {
      size = std::min(size, symbol.start - entry);
    }
  }
  return size;
}

}  // namespace isoprof
