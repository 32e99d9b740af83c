#include "symbols/elf/dwarf_names.h"

#include <dwarf.h>

#include <filesystem>
#include <utility>

#include "symbols/demangle.h"

namespace isoprof {
namespace {

// Entries that are nested deeper are ignored.
constexpr int kMaxDieDepth = 256;
constexpr int kMaxReferences = 8;

bool AddRanges(Dwarf_Die* die, size_t value, RangeIndex& index) {
  bool any = false;
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
    // Linkers move the ranges of discarded code to 0 or 1.
    if (start <= 1 || end <= start) continue;
    index.Add(start, end, static_cast<uint32_t>(value));
    any = true;
  }
  return any;
}

const char* Text(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

std::optional<uint32_t> Number(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) != 0)
    return std::nullopt;
  return static_cast<uint32_t>(value);
}

const char* MangledName(Dwarf_Die* die) {
  const char* name = Text(die, DW_AT_linkage_name);
  if (name == nullptr) name = Text(die, DW_AT_MIPS_linkage_name);
  return name != nullptr && IsMangled(name) ? name : nullptr;
}

// The entry that stands inside the function's namespace or class.
Dwarf_Die Declaration(Dwarf_Die die) {
  for (int i = 0; i < kMaxReferences; ++i) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    Dwarf_Attribute* reference = dwarf_attr(&die, DW_AT_abstract_origin, &attribute);
    if (reference == nullptr) reference = dwarf_attr(&die, DW_AT_specification, &attribute);
    if (dwarf_formref_die(reference, &target) == nullptr) break;
    die = target;
  }
  return die;
}

bool IsType(int tag) {
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

// The entries around `die`, the outermost first. Children follow their parent in the file, so one
// descent finds them, where dwarf_getscopes_die would walk the whole unit.
std::vector<Dwarf_Die> Ancestors(Dwarf_Die* die) {
  std::vector<Dwarf_Die> ancestors;
  Dwarf_Die current;
  if (dwarf_diecu(die, &current, nullptr, nullptr) == nullptr) return {};
  while (ancestors.size() < kMaxDieDepth && dwarf_child(&current, &current) == 0) {
    for (Dwarf_Die next; dwarf_siblingof(&current, &next) == 0 && next.addr <= die->addr;)
      current = next;
    if (current.addr == die->addr) return ancestors;
    ancestors.push_back(current);
  }
  return {};
}

// Spelled as the demangler would. gcc gives no mangled name to a function with internal linkage.
std::string QualifiedName(Dwarf_Die declaration, int depth = 0) {
  if (const char* mangled = MangledName(&declaration)) return ReadableName(mangled);
  const char* own = Text(&declaration, DW_AT_name);
  if (own == nullptr || depth > kMaxReferences) return {};
  std::string scope;
  for (Dwarf_Die& ancestor : Ancestors(&declaration)) {
    const int tag = dwarf_tag(&ancestor);
    const char* name = Text(&ancestor, DW_AT_name);
    if (tag == DW_TAG_subprogram) {
      scope = QualifiedName(Declaration(ancestor), depth + 1) + "::";
    } else if (tag == DW_TAG_namespace) {
      scope.append(name != nullptr ? name : "(anonymous namespace)").append("::");
    } else if (IsType(tag)) {
      const bool is_lambda = std::string_view(own).starts_with("operator()");
      scope.append(name != nullptr ? name : is_lambda ? "{lambda}" : "{unnamed type}").append("::");
    }
  }
  return scope + own;
}

bool HasNamespaces(Dwarf_Die* unit) {
  const int language = dwarf_srclang(unit);
  return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
         language != DW_LANG_C11 && language != DW_LANG_Mips_Assembler && language != DW_LANG_Go;
}

std::string SourcePath(Dwarf_Die* unit, const char* file) {
  if (file == nullptr) return {};
  const char* folder = Text(unit, DW_AT_comp_dir);
  // libdw has already joined the folder to files that lie directly in it.
  const bool is_whole =
      file[0] == '/' || folder == nullptr || std::string_view(file).starts_with(folder);
  const std::filesystem::path path = is_whole ? file : std::string(folder) + "/" + file;
  // Units reach one header by different ways, such as "build/../x.h", and its lines must add up.
  return path.lexically_normal().string();
}

NamedFrame CallSite(Dwarf_Die* unit, Dwarf_Die* call) {
  NamedFrame frame{.line = Number(call, DW_AT_call_line).value_or(0)};
  Dwarf_Files* files = nullptr;
  const std::optional<uint32_t> index = Number(call, DW_AT_call_file);
  if (index && dwarf_getsrcfiles(unit, &files, nullptr) == 0) {
    frame.file = SourcePath(unit, dwarf_filesrc(files, *index, nullptr, nullptr));
  }
  return frame;
}

}  // namespace

DwarfNames::DwarfNames(Dwarf* dwarf) {
  // .debug_aranges is no help: clang leaves it out, so a mixed program has only a part of it.
  Dwarf_Die die;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    if (die.addr != nullptr && AddRanges(&die, units_.size(), unit_index_))
      units_.push_back({.die = die});
  }
  unit_index_.Seal();
}

void DwarfNames::IndexChildren(Unit& unit, Dwarf_Die* parent, std::optional<uint32_t> caller,
                               int depth) {
  Dwarf_Die die;
  if (depth > kMaxDieDepth || dwarf_child(parent, &die) != 0) return;
  do {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
      const bool is_inlined = tag == DW_TAG_inlined_subroutine;
      std::optional<uint32_t> scope = is_inlined ? caller : std::nullopt;
      // Calls inside a discarded function keep offsets that look like addresses.
      if ((!is_inlined || caller) && AddRanges(&die, unit.scopes.size(), unit.scope_index)) {
        unit.scopes.push_back({die, scope});
        scope = static_cast<uint32_t>(unit.scopes.size() - 1);
      }
      IndexChildren(unit, &die, scope, depth + 1);
    } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
               IsType(tag)) {
      IndexChildren(unit, &die, caller, depth + 1);
    }
  } while (dwarf_siblingof(&die, &die) == 0);
}

const std::string& DwarfNames::FunctionName(Dwarf_Die* die, bool qualify) {
  const Dwarf_Die declaration = Declaration(*die);
  const auto [entry, is_new] = names_.try_emplace(declaration.addr);
  if (!is_new) return entry->second;
  if (const char* mangled = MangledName(die)) {
    entry->second = ReadableName(mangled);
  } else if (qualify) {
    entry->second = QualifiedName(declaration);
  } else if (const char* name = Text(die, DW_AT_name)) {
    entry->second = name;
  }
  return entry->second;
}

std::vector<NamedFrame> DwarfNames::Find(uint64_t address) {
  const std::optional<uint32_t> found = unit_index_.Find(address);
  if (!found) return {};
  Unit& unit = units_[*found];
  if (!std::exchange(unit.indexed, true)) {
    IndexChildren(unit, &unit.die, std::nullopt, 0);
    unit.scope_index.Seal();
  }

  std::vector<NamedFrame> frames(1);
  if (Dwarf_Line* row = dwarf_getsrc_die(&unit.die, address)) {
    int line = 0;
    dwarf_lineno(row, &line);
    frames[0].line = static_cast<uint32_t>(line);
    frames[0].file = SourcePath(&unit.die, dwarf_linesrc(row, nullptr, nullptr));
  }
  for (std::optional<uint32_t> index = unit.scope_index.Find(address); index;) {
    Scope& scope = unit.scopes[*index];
    frames.back().function = FunctionName(&scope.die, HasNamespaces(&unit.die));
    frames.back().function_line = Number(&scope.die, DW_AT_decl_line).value_or(0);
    if (scope.caller) frames.push_back(CallSite(&unit.die, &scope.die));
    index = scope.caller;
  }
  return frames;
}

}  // namespace isoprof
