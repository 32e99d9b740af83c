#include "symbols/dwarf/dwarf_names.h"

#include <dwarf.h>

#include <utility>

#include "symbols/demangle.h"
#include "symbols/dwarf/code_ranges.h"

namespace isoprof {
namespace {

constexpr int kMaxReferences = 8;

// An entry leaves out what its origin already says. This follows origins to the entry that has
// `attribute`, or else to the last one.
DwarfEntry EntryWith(DwarfValue DwarfEntry::*attribute, DwarfEntry entry) {
  for (int i = 0; i < kMaxReferences && !(attribute && entry.*attribute); ++i) {
    const std::optional<DwarfEntry> origin = entry.unit->Follow(entry.origin);
    if (!origin) break;
    entry = *origin;
  }
  return entry;
}

// The entry that stands inside the function's namespace or class.
DwarfEntry Declaration(const DwarfEntry& entry) { return EntryWith(nullptr, entry); }

std::string_view TextOf(const DwarfEntry& entry, DwarfValue DwarfEntry::*attribute) {
  const DwarfEntry source = EntryWith(attribute, entry);
  return source.unit->Text(source.*attribute);
}

std::optional<uint32_t> NumberOf(const DwarfEntry& entry, DwarfValue DwarfEntry::*attribute) {
  const DwarfValue value = EntryWith(attribute, entry).*attribute;
  if (value.kind != DwarfValue::Kind::kNumber) return std::nullopt;
  return static_cast<uint32_t>(value.number);
}

std::optional<std::string> DemangledName(const DwarfEntry& entry) {
  const std::string_view name = TextOf(entry, &DwarfEntry::linkage_name);
  return IsMangled(name) ? std::optional(ReadableName(name)) : std::nullopt;
}

bool HasNamespaces(uint64_t language) {
  return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
         language != DW_LANG_C11 && language != DW_LANG_Mips_Assembler && language != DW_LANG_Go;
}

}  // namespace

DwarfNames::DwarfNames(const DwarfFile& file, HalfFinder find_half)
    : file_(file), find_half_(std::move(find_half)) {
  // .debug_aranges is no help: clang leaves it out, so a mixed program has only a part of it.
  uint32_t index = 0;
  for (const DwarfUnit& unit : file.units()) {
    if (const auto root = unit.Entry(unit.root)) AddCodeRanges(*root, index, units_);
    ++index;
  }
  units_.Seal();
}

const UnitIndex& DwarfNames::IndexOf(const DwarfUnit& unit) {
  return indexes_.try_emplace(&unit, unit).first->second;
}

const LineTable& DwarfNames::LinesOf(const DwarfUnit& unit) {
  const uint64_t offset = unit.line_table ? unit.line_table.number : UINT64_MAX;
  return line_tables_.try_emplace({unit.file, offset}, unit).first->second;
}

const DwarfUnit& DwarfNames::UnitWithFunctions(const DwarfUnit& unit) {
  if (!unit.split_name || !find_half_) return unit;
  if (!halves_.contains(&unit)) halves_.emplace(&unit, find_half_(unit));
  return halves_[&unit] ? *halves_[&unit] : unit;
}

std::string DwarfNames::PathOf(const DwarfUnit& unit, DwarfValue file) {
  if (file.kind != DwarfValue::Kind::kNumber) return {};
  const DwarfUnit& with_lines = unit.skeleton ? *unit.skeleton : unit;
  return LinesOf(with_lines).Path(with_lines, file.number);
}

// Spelled as the demangler would. gcc gives no mangled name to a function with internal linkage.
std::string DwarfNames::QualifiedName(const DwarfEntry& declaration, int depth) {
  if (std::optional<std::string> name = DemangledName(declaration)) return std::move(*name);
  std::string name(TextOf(declaration, &DwarfEntry::name));
  if (name.empty() || depth > kMaxReferences) return {};
  const char* unnamed_type = name.starts_with("operator()") ? "{lambda}" : "{unnamed type}";
  const UnitIndex& index = IndexOf(*declaration.unit);
  for (auto offset = index.OwnerOf(declaration.offset); offset; offset = index.OwnerOf(*offset)) {
    const std::optional<DwarfEntry> owner = declaration.unit->Entry(*offset);
    if (!owner) return {};
    name.insert(0, "::");
    if (owner->tag == DW_TAG_subprogram)
      return QualifiedName(Declaration(*owner), depth + 1) + name;
    const std::string_view scope = TextOf(*owner, &DwarfEntry::name);
    const char* unnamed = owner->tag == DW_TAG_namespace ? "(anonymous namespace)" : unnamed_type;
    name.insert(0, scope.empty() ? unnamed : scope);
  }
  return name;
}

const NamedFrame& DwarfNames::FunctionOf(const DwarfEntry& entry) {
  const DwarfEntry declaration = Declaration(entry);
  const char* key = declaration.unit->file->sections().info.data() + declaration.offset;
  if (const auto known = functions_.find(key); known != functions_.end()) return known->second;
  std::optional<std::string> name = DemangledName(entry);
  if (!name) {
    name = HasNamespaces(entry.unit->language) ? QualifiedName(declaration, 0)
                                               : std::string(TextOf(entry, &DwarfEntry::name));
  }
  // gcc says where a lambda is only in its closure's type.
  DwarfEntry placed = entry;
  if (!NumberOf(entry, &DwarfEntry::decl_line) && name->ends_with("::operator()")) {
    if (const auto owner = IndexOf(*declaration.unit).OwnerOf(declaration.offset))
      placed = declaration.unit->Entry(*owner).value_or(entry);
  }
  const DwarfEntry with_file = EntryWith(&DwarfEntry::decl_file, placed);
  NamedFrame function{.function = std::move(*name),
                      .function_line = NumberOf(placed, &DwarfEntry::decl_line).value_or(0),
                      .function_column = NumberOf(placed, &DwarfEntry::decl_column).value_or(0),
                      .function_file = PathOf(*with_file.unit, with_file.decl_file),
                      .signature = SignatureOf(TextOf(entry, &DwarfEntry::linkage_name))};
  return functions_.emplace(key, std::move(function)).first->second;
}

std::vector<NamedFrame> DwarfNames::Find(uint64_t address) {
  const std::optional<uint32_t> found = units_.Find(address);
  if (!found) return {};
  const DwarfUnit& with_lines = file_.units()[*found];
  const LineTable& lines = LinesOf(with_lines);

  std::vector<NamedFrame> frames(1);
  if (const std::optional<LineTable::Row> row = lines.Find(address)) {
    frames[0] = {.file = lines.Path(with_lines, row->file), .line = row->line};
  }
  const DwarfUnit& unit = UnitWithFunctions(with_lines);
  for (const UnitIndex::Call& indexed : IndexOf(unit).CallsAt(address)) {
    const std::optional<DwarfEntry> call = unit.Entry(indexed.entry);
    if (!call) break;
    NamedFrame place = std::exchange(frames.back(), FunctionOf(*call));
    frames.back().file = std::move(place.file);
    frames.back().line = place.line;
    if (call->tag == DW_TAG_subprogram) break;
    frames.back().pushes_frames = indexed.pushes_frames;
    // An inlined call says where in its caller it was made.
    frames.push_back({.file = PathOf(unit, call->call_file),
                      .line = NumberOf(*call, &DwarfEntry::call_line).value_or(0)});
  }
  return frames;
}

}  // namespace isoprof
