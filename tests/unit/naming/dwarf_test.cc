// Our reader of DWARF against libdw on what compilers write, and alone on what they do not.
#include <dwarf.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "base/text.h"
#include "symbols/dwarf/code_ranges.h"
#include "tests/support/raw_bytes.h"
#include "tests/unit/naming/files.h"

namespace isoprof {
namespace {

Dwarf_Word LibdwNumber(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
  return number;
}

std::string Place(std::string_view file, uint64_t line, uint64_t function_line) {
  return fmt::format("{}:{} in the function of line {}\n", BaseName(file), line, function_line);
}

// The function and the inlined calls around `address`, the outermost first.
void FindCalls(Dwarf_Die parent, uint64_t address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die die;
  for (bool more = dwarf_child(&parent, &die) == 0; more; more = dwarf_siblingof(&die, &die) == 0) {
    const int tag = dwarf_tag(&die);
    const bool is_call = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if (is_call && dwarf_haspc(&die, address) == 1) calls.push_back(die);
    FindCalls(die, address, calls);
  }
}

// Empty where libdw finds no function.
std::string AsLibdwSays(Dwarf_Die unit, uint64_t address) {
  std::vector<Dwarf_Die> calls;
  FindCalls(unit, address, calls);
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  Dwarf_Files* files = nullptr;
  int line = 0;
  if (dwarf_lineno(row, &line) != 0 || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  const char* file = dwarf_linesrc(row, nullptr, nullptr);
  std::string places;
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    uint64_t start = LibdwNumber(&*call, DW_AT_decl_line);
    // gcc gives a lambda no line, and these programs have theirs on one line each.
    if (const char* name = dwarf_diename(&*call);
        start == 0 && name && std::string_view(name) == "operator()")
      start = line;
    places += Place(file, line, start);
    file = dwarf_filesrc(files, LibdwNumber(&*call, DW_AT_call_file), nullptr, nullptr);
    line = static_cast<int>(LibdwNumber(&*call, DW_AT_call_line));
  }
  return places;
}

// Returns the depth of the deepest inlining that was compared.
size_t ExpectSameAsLibdw(const std::string& path, uint64_t step) {
  SCOPED_TRACE(path);
  const auto elf = OpenElfFile(path);
  DwarfFile file(ReadDwarfSections(*elf), nullptr);
  DwarfNames names(file);
  const auto other = OpenElfFile(path);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
      dwarf_begin_elf(other->elf(), DWARF_C_READ, nullptr), dwarf_end);
  const Section& text = *elf->FindSection(".text");
  size_t deepest = 0;
  Dwarf_Die unit;
  for (Dwarf_CU* at = nullptr;
       dwarf_get_units(dwarf.get(), at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
    for (uint64_t address = text.header.sh_addr; text.Contains(address); address += step) {
      const std::string expected =
          dwarf_haspc(&unit, address) == 1 ? AsLibdwSays(unit, address) : "";
      if (expected.empty()) continue;
      const std::vector<NamedFrame> frames = names.Find(address);
      std::string places;
      for (const NamedFrame& frame : frames) {
        places += Place(frame.file, frame.line, frame.function_line);
      }
      EXPECT_EQ(places, expected) << "at " << address;
      deepest = std::max(deepest, frames.size());
    }
  }
  return deepest;
}

TEST(DwarfNames, AgreeWithLibdwOnOptimizedCode) {
  EXPECT_GE(ExpectSameAsLibdw(INLINED_DWARF4, 11), 5U);
  EXPECT_GE(ExpectSameAsLibdw(INLINED_DWARF5, 11), 5U);
}

TEST(DwarfNames, AgreeWithLibdwForEveryCompilerAndLinker) {
  EXPECT_EQ(ExpectSameAsLibdw(PROGRAMS "default", 1), 3U);
  for (const auto& program : std::filesystem::directory_iterator(PROGRAMS)) {
    const std::string path = program.path();
    if (!path.ends_with("_pie") && !path.ends_with("_fixed")) continue;
    EXPECT_EQ(ExpectSameAsLibdw(path, 1), 3U);
  }
}

TEST(DwarfCursor, GivesZerosOnceItHasFailed) {
  DwarfCursor cursor("\xe5\x8e\x26\xc0\xbb\x78\x01\x02\x03", 0);
  EXPECT_EQ(cursor.Unsigned(), 624485U);
  EXPECT_EQ(cursor.Signed(), -123456);
  EXPECT_TRUE(cursor.ok());
  EXPECT_EQ(cursor.Fixed(4), 0U);
  EXPECT_EQ(cursor.Byte(), 0);
  EXPECT_FALSE(cursor.ok());
}

std::string Octets(std::initializer_list<int> values) { return {values.begin(), values.end()}; }
std::string WithLength(const std::string& body) { return BytesOf(uint32_t(body.size())) + body; }

// A unit of DWARF 4 with the first table of abbreviations, and addresses of 4 bytes.
std::string UnitOf(const std::string& entries) {
  return WithLength(BytesOf(uint16_t{4}, 0, uint8_t{4}) + entries);
}

// Code 1 is a unit with a line table and code. Code 2 is a function with a list of ranges.
const std::string kAbbreviations =
    Octets({1, DW_TAG_compile_unit, 1, DW_AT_stmt_list, DW_FORM_sec_offset, DW_AT_low_pc,
            DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4, 0, 0}) +
    Octets({2, DW_TAG_subprogram, 0, DW_AT_ranges, DW_FORM_sec_offset, 0, 0, 0});

// Rows of `line` at `start` and `step` bytes later. The sequence ends 100 bytes after its start.
std::string Sequence(uint32_t start, int line, int step) {
  return Octets({0, 5, DW_LNE_set_address}) + BytesOf(start) +
         Octets({DW_LNS_advance_line, line - 1, DW_LNS_copy, DW_LNS_advance_pc, step, DW_LNS_copy,
                 DW_LNS_advance_pc, 100 - step, 0, 1, DW_LNE_end_sequence});
}

TEST(DwarfNames, TakeNoLineFromCodeThatTheLinkerDiscarded) {
  const std::string header =
      Octets({1, 1, 1, 0, 1, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 'a', 0, 0, 0, 0, 0});
  // The discarded code now lies at 0, and its second row falls within the code that was kept.
  const std::string lines = WithLength(BytesOf(uint16_t{4}) + WithLength(header) +
                                       Sequence(40, 7, 1) + Sequence(0, 33, 50));
  const std::string info = UnitOf(Octets({1}) + BytesOf(0, 40, 100));
  DwarfFile file({.info = info, .abbrev = kAbbreviations, .line = lines}, nullptr);
  DwarfNames names(file);
  for (const uint64_t address : {40, 60, 139}) {
    EXPECT_EQ(names.Find(address).at(0).file, "a");
    EXPECT_EQ(names.Find(address).at(0).line, 7U);
  }
  EXPECT_TRUE(names.Find(140).empty());
}

TEST(DwarfFile, StopsReadingAListThatEveryEntryPointsTo) {
  constexpr int kCount = 1000;
  std::string ranges;
  std::string entries = Octets({1}) + BytesOf(0, 40, 100);
  for (int i = 0; i < kCount; ++i) {
    ranges += BytesOf(2 * i, 2 * i + 1);
    entries += Octets({2}) + BytesOf(0);
  }
  const std::string info = UnitOf(entries);
  DwarfFile file({.info = info, .abbrev = kAbbreviations, .ranges = ranges}, nullptr);
  const DwarfUnit& unit = file.units().at(0);
  int lists_read = 0;
  RangeIndex index;
  for (auto entry = unit.Entry(unit.root); entry; entry = unit.Entry(entry->next)) {
    if (entry->tag == DW_TAG_subprogram) lists_read += AddCodeRanges(*entry, 0, index);
  }
  EXPECT_GT(lists_read, 0);
  EXPECT_LT(lists_read, 20);
}

}  // namespace
}  // namespace isoprof
