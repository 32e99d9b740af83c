#include "symbols/elf/elf_names.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "symbols/demangle.h"

namespace isoprof {

DwarfSections ReadDwarfSections(ElfFile& file) {
  return {.info = file.Contents(".debug_info"),
          .abbrev = file.Contents(".debug_abbrev"),
          .str = file.Contents(".debug_str"),
          .str_offsets = file.Contents(".debug_str_offsets"),
          .addr = file.Contents(".debug_addr"),
          .line = file.Contents(".debug_line"),
          .line_str = file.Contents(".debug_line_str"),
          .ranges = file.Contents(".debug_ranges"),
          .rnglists = file.Contents(".debug_rnglists")};
}

ElfNames::ElfNames(std::unique_ptr<ElfFile> file, const std::string& path, const FileOpener& opener)
    : module_(BaseName(path)), file_(std::move(file)), split_dwarf_(path, opener) {
  if (file_->FindSection(".debug_info") == nullptr) debug_ = FindDebugFile(*file_, path, opener);

  if (debug_.file) symbols_ = FunctionSymbols({debug_.file.get()});
  if (symbols_.empty()) {
    std::vector<const ElfFile*> files = {file_.get()};
    const std::unique_ptr<ElfFile> mini_debug = OpenMiniDebugInfo(*file_);
    if (mini_debug) files.push_back(mini_debug.get());
    symbols_ = FunctionSymbols(files);
  }
  LoadDwarf(debug_.file ? *debug_.file : *file_, debug_.file ? debug_.path : path, opener);
}

void ElfNames::LoadDwarf(ElfFile& file, const std::string& path, const FileOpener& opener) {
  if (file.FindSection(".debug_info") == nullptr) return;
  if (file.header().e_ident[EI_DATA] != ELFDATA2LSB) return;
  if (NeedsSharedDebugFile(file)) {
    // Without the shared file, names would lack some of their scopes.
    shared_debug_ = FindSharedDebugFile(file, path, opener);
    if (!shared_debug_) return;
    shared_dwarf_.emplace(ReadDwarfSections(*shared_debug_), nullptr);
  }
  dwarf_.emplace(ReadDwarfSections(file), shared_dwarf_ ? &*shared_dwarf_ : nullptr);
  dwarf_names_.emplace(*dwarf_, [this](const DwarfUnit& unit) { return split_dwarf_.Find(unit); });
}

FunctionRange ElfNames::PrecedingFunction(uint64_t address) {
  if (!functions_) functions_ = ReadFunctionRanges(*file_);
  const auto after =
      std::partition_point(functions_->begin(), functions_->end(),
                           [&](const FunctionRange& f) { return f.start <= address; });
  return after == functions_->begin() ? FunctionRange{} : after[-1];
}

std::string ElfNames::StubName(const Section& plt, uint64_t address) {
  const std::optional<uint64_t> slot = PltSlot(*file_, plt, address);
  if (!slot) return {};
  if (!slot_targets_) slot_targets_.emplace(*file_);
  const std::string target = slot_targets_->Find(*slot, symbols_);
  return target.empty() ? "" : ReadableName(target) + "@plt";
}

void ElfNames::NameBySymbol(uint64_t address, NamedFrame& frame) {
  if (const Section* plt = FindPlt(*file_, address)) {
    // The code that binds lazily serves every stub, so it goes by the name of its section.
    const std::string stub = StubName(*plt, address);
    frame.function = stub.empty() ? std::string(plt->name) : stub;
    return;
  }
  const FunctionSymbols::Entry* symbol = symbols_.Find(address);
  if (symbol != nullptr && !symbol->sized)
    symbol = symbols_.Find(address, PrecedingFunction(address));
  if (symbol == nullptr) return;
  const std::string name = symbols_.NameOf(*symbol);
  frame.function = ReadableName(name);
  frame.signature = SignatureOf(name);
  if (!frame.function_file.empty()) return;
  // Without a declaration, the function is where its code starts.
  if (!frame.file.empty()) {
    const std::vector<NamedFrame> first = dwarf_names_->Find(symbol->start);
    if (!first.empty()) frame.function_file = first.back().file;
  } else {
    frame.function_file = symbols_.UnitOfNamesake(*symbol);
  }
}

AddressName ElfNames::Name(uint64_t address) {
  AddressName name;
  if (dwarf_names_) name.frames = dwarf_names_->Find(address);
  if (name.frames.empty()) name.frames.emplace_back();
  // The symbol wins, so that a function has one name with and without debug information. But
  // Dart 2 mangles its symbols, in a way that cannot be undone.
  const NamedFrame& outer = name.frames.back();
  if (outer.function.empty() ||
      !(outer.file.ends_with(".dart") || outer.function_file.ends_with(".dart")))
    NameBySymbol(address, name.frames.back());
  std::string& function = name.frames.back().function;
  name.has_symbol = !function.empty();
  if (!name.has_symbol) function = NameWithoutSymbol(module_, address, PrecedingFunction(address));
  std::erase_if(name.frames, [](const NamedFrame& frame) { return frame.function.empty(); });
  return name;
}

}  // namespace isoprof
