// Each allocation of opening a binary, naming it and finding its rules fails in turn, in our code
// and in libelf, libdw, zlib and liblzma. A call must then throw std::bad_alloc or answer as ever.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <new>

#include "symbols/open/open_binary.h"
#include "tests/unit/naming/failing_malloc.h"
#include "tests/unit/naming/files.h"

namespace isoprof {
namespace {

// Its lists have their room beforehand, so that an answer is kept whatever fails next.
struct Answers {
  explicit Answers(size_t count) {
    names.reserve(count);
    rules.reserve(count);
  }

  std::vector<std::string> Lines() const {
    std::vector<std::string> lines;
    if (build_id) lines.push_back(*build_id);
    for (const std::optional<FrameRule>& rule : rules) {
      lines.push_back(!rule ? "no rule"
                            : fmt::format("{} {} {} {} {}", rule->outermost, rule->cfa_register,
                                          rule->cfa_offset, rule->cfa_expression.size(),
                                          rule->registers.size()));
    }
    for (const AddressName& name : names) {
      std::string& line = lines.emplace_back();
      for (const NamedFrame& frame : name.frames) {
        line += fmt::format("{} {}:{}; ", frame.function, frame.file, frame.line);
      }
    }
    return lines;
  }

  std::optional<std::string> build_id;
  std::vector<std::optional<FrameRule>> rules;
  std::vector<AddressName> names;
};

// Returns false after std::bad_alloc. The Binary is destroyed while allocations still fail.
bool Ask(const std::string& path, const std::vector<uint64_t>& addresses, Answers& answers) {
  try {
    const auto binary = OpenBinary(std::move(*File::Open(path)), path, File::Open);
    if (!binary.ok()) return true;
    answers.build_id = (*binary)->build_id();
    for (const uint64_t address : addresses) answers.rules.push_back((*binary)->FindRule(address));
    for (const uint64_t address : addresses) answers.names.push_back((*binary)->Name(address));
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

// About `count` addresses of the code, and the last of each PLT.
std::vector<uint64_t> AddressesOf(const std::string& path, uint64_t count) {
  const auto elf = OpenElfFile(path);
  const Section& text = *elf->FindSection(".text");
  std::vector<uint64_t> addresses;
  const uint64_t step = text.header.sh_size / count + 1;
  for (uint64_t at = text.header.sh_addr; text.Contains(at); at += step) addresses.push_back(at);
  for (const Section* plt : elf->stub_sections()) {
    addresses.push_back(plt->header.sh_addr + plt->header.sh_size - 1);
  }
  return addresses;
}

void ExpectRightOrThrown(const std::string& path, uint64_t address_count, const char* known_name) {
  const std::vector<uint64_t> addresses = AddressesOf(path, address_count);
  Answers whole(addresses.size());
  ASSERT_TRUE(Ask(path, addresses, whole));
  const std::vector<std::string> right = whole.Lines();
  const auto is_known = [&](const std::string& line) { return line.find(known_name) != line.npos; };
  ASSERT_TRUE(std::any_of(right.begin(), right.end(), is_known)) << path;

  for (const uint64_t failures : {uint64_t{1}, UINT64_MAX}) {
    int thrown = 0;
    for (uint64_t skipped = 0;; ++skipped) {
      Answers answers(addresses.size());
      std::optional<FailingMalloc> failing(std::in_place, skipped, failures);
      const bool finished = Ask(path, addresses, answers);
      if (!failing->has_failed()) break;
      failing.reset();
      thrown += !finished;
      const std::vector<std::string> given = answers.Lines();
      std::vector<std::string> expected = right;
      if (!finished) expected.resize(given.size());
      ASSERT_EQ(given, expected) << path << ", allocation " << skipped;
    }
    EXPECT_GT(thrown, 20) << path;
  }
}

TEST(NamingOutOfMemory, WithDwarf) {
  ExpectRightOrThrown(INLINED_DWARF4, 6, "std::");
  ExpectRightOrThrown(INLINED_DWARF5, 6, "std::");
}

TEST(NamingOutOfMemory, WithACompressedDebugFile) {
  ExpectRightOrThrown(PROGRAMS "default.stripped", 40, "shop::Outer /");
  ExpectRightOrThrown(PROGRAMS "no_id.stripped", 40, "shop::Outer /");
}

TEST(NamingOutOfMemory, WithCompressedSymbols) {
  if (!File::Open(PROGRAMS "mini").ok()) GTEST_SKIP() << "needs xz";
  ExpectRightOrThrown(PROGRAMS "mini", 40, "shop::Outer");
}

TEST(NamingOutOfMemory, WithEachKindOfUnwindTable) {
  int programs = 0;
  for (const std::string cpu : {"x86_64", "aarch64", "riscv64"}) {
    for (const char* kind : {"_eh_frame", "_debug_frame", "_shared"}) {
      const std::string path = PROGRAMS + cpu + kind;
      if (!File::Open(path).ok()) continue;
      ExpectRightOrThrown(path, 40, "leaf");
      ++programs;
    }
  }
  if (programs == 0) GTEST_SKIP() << "needs gcc";
}

}  // namespace
}  // namespace isoprof
