#include "symbols/elf/split_dwarf.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "symbols/elf/debug_files.h"

namespace isoprof {
namespace {

struct SplitSection {
  const char* name;
  std::string_view DwarfSections::*member;
  uint64_t column;  // its DW_SECT_* in a package's index; 0 if all units share it
};
constexpr uint64_t kRangeListsColumn = 8;
constexpr SplitSection kSplitSections[] = {
    {".debug_info.dwo", &DwarfSections::info, 1},
    {".debug_abbrev.dwo", &DwarfSections::abbrev, 3},
    {".debug_str_offsets.dwo", &DwarfSections::str_offsets, 6},
    {".debug_rnglists.dwo", &DwarfSections::rnglists, kRangeListsColumn},
    {".debug_str.dwo", &DwarfSections::str, 0}};

DwarfSections ReadSplitSections(ElfFile& file) {
  DwarfSections sections;
  for (const SplitSection& section : kSplitSections)
    sections.*section.member = file.Contents(section.name);
  return sections;
}

// The index has a hash table of ids, the row of each, and then the rows' offsets and their sizes.
std::optional<DwarfSections> SectionsInPackage(ElfFile& package, uint64_t id) {
  const std::string_view index = package.Contents(".debug_cu_index");
  const auto word = [&](uint64_t base, uint64_t at) {
    return IndexedNumber(index, base, at, 4).value_or(0);
  };
  constexpr uint64_t kIds = 16;
  constexpr uint64_t kMostColumns = 16;
  const uint64_t columns = word(0, 1);
  const uint64_t units = word(0, 2);
  const uint64_t slots = word(0, 3);
  if (slots > index.size() / 12 || columns > kMostColumns) return std::nullopt;
  uint64_t row = 0;
  for (uint64_t tries = 0, slot = id; tries < slots && row == 0; ++tries, slot += id >> 32 | 1) {
    slot &= slots - 1;
    const uint64_t found = word(kIds + 8 * slots, slot);
    if (found == 0) break;
    if (IndexedNumber(index, kIds, slot, 8) == id) row = found;
  }
  if (row == 0 || row > units) return std::nullopt;

  const uint64_t table = kIds + 12 * slots;
  const DwarfSections whole = ReadSplitSections(package);
  DwarfSections part{.str = whole.str};
  for (uint64_t column = 0; column < columns; ++column) {
    for (const SplitSection& section : kSplitSections) {
      const std::string_view bytes = whole.*section.member;
      const uint64_t offset = word(table, row * columns + column);
      if (section.column == 0 || section.column != word(table, column) || offset > bytes.size())
        continue;
      part.*section.member = bytes.substr(offset, word(table, (units + row) * columns + column));
    }
  }
  return part;
}

}  // namespace

const DwarfUnit* SplitDwarf::Keep(std::unique_ptr<Half> half, DwarfSections sections,
                                  const DwarfUnit& skeleton) {
  sections.addr = skeleton.file->sections().addr;
  sections.ranges = skeleton.file->sections().ranges;
  const std::vector<DwarfUnit>& units = half->dwarf.emplace(sections, nullptr, &skeleton).units();
  const auto unit = std::ranges::find(units, skeleton.split_id, &DwarfUnit::split_id);
  if (unit == units.end()) return nullptr;
  halves_.push_back(std::move(half));
  return &*unit;
}

const DwarfUnit* SplitDwarf::Find(const DwarfUnit& skeleton) {
  if (!package_) package_ = TryOpenElf(path_ + ".dwp", opener_);
  if (const auto part = *package_ ? SectionsInPackage(**package_, skeleton.split_id) : std::nullopt)
    return Keep(std::make_unique<Half>(), *part, skeleton);

  const std::filesystem::path name = skeleton.Text(skeleton.split_name);
  const std::filesystem::path beside = std::filesystem::path(path_).parent_path();
  for (const std::filesystem::path& path :
       {beside / skeleton.Text(skeleton.folder) / name, beside / name.filename()}) {
    const std::unique_ptr<ElfFile> file = TryOpenElf(path.string(), opener_);
    if (!file) continue;
    DwarfSections sections = ReadSplitSections(*file);
    auto half = std::make_unique<Half>();
    for (const SplitSection& section : kSplitSections) half->bytes += sections.*section.member;
    std::string_view rest = half->bytes;
    for (const SplitSection& section : kSplitSections) {
      std::string_view& bytes = sections.*section.member;
      bytes = rest.substr(0, bytes.size());
      rest.remove_prefix(bytes.size());
    }
    if (const DwarfUnit* unit = Keep(std::move(half), sections, skeleton)) return unit;
  }
  return nullptr;
}

}  // namespace isoprof
