// Ten times the functions in one unit cost at most twelve times the work, which is counted here.
#include <gtest/gtest.h>

#include <set>

#include "tests/unit/naming/files.h"

namespace isoprof {
namespace {

// Names every fourth address of the code, and checks the name of each inlined member.
uint64_t EntriesReadToNameAll(const char* path, size_t functions) {
  const auto elf = OpenElfFile(path);
  DwarfFile file(ReadDwarfSections(*elf), nullptr);
  DwarfNames names(file);
  const Section& text = *elf->FindSection(".text");
  std::set<std::string> members;
  for (uint64_t address = text.header.sh_addr; text.Contains(address); address += 4) {
    const std::vector<NamedFrame> frames = names.Find(address);
    if (frames.size() < 2) continue;
    const std::string number = frames[1].function.substr(std::size("shop::Outer") - 1);
    EXPECT_EQ(frames[0].function, "shop::(anonymous namespace)::Cart::Inner" + number);
    members.insert(number);
  }
  EXPECT_EQ(members.size(), functions);
  return file.entries_read();
}

TEST(NamingGrowth, OfOneUnitWithManyMembersIsLinear) {
  EXPECT_LE(EntriesReadToNameAll(THOUSAND_MEMBERS, 1000),
            12 * EntriesReadToNameAll(HUNDRED_MEMBERS, 100));
}

class CountedBytes final : public ByteSource {
 public:
  explicit CountedBytes(std::string bytes) : bytes_(std::move(bytes)) {}

  Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override {
    read_ += into.size();
    return bytes_.ReadAt(offset, into);
  }
  uint64_t size() const { return bytes_.bytes().size(); }
  uint64_t read() const { return read_; }

 private:
  MemoryBytes bytes_;
  mutable uint64_t read_ = 0;
};

uint64_t BytesReadToNameAllStubs(const char* path, size_t functions) {
  const auto bytes = std::make_shared<CountedBytes>(*ReadWholeFile(path));
  ElfNames names(std::move(*ElfFile::Open({bytes, bytes->size()}, path)), path, nullptr);
  const uint64_t to_open = bytes->read();
  const auto elf = OpenElfFile(path);
  std::set<std::string> stubs;
  for (const Section* plt : elf->stub_sections()) {
    for (uint64_t address = plt->header.sh_addr; plt->Contains(address); address += 4) {
      const std::string name = names.Name(address).frames[0].function;
      if (name.starts_with("Imported") && name.ends_with("@plt")) stubs.insert(name);
    }
  }
  EXPECT_EQ(stubs.size(), functions);
  return bytes->read() - to_open;
}

TEST(NamingGrowth, OfAPltWithManyStubsIsLinear) {
  EXPECT_LE(BytesReadToNameAllStubs(THOUSAND_MEMBERS, 1000),
            12 * BytesReadToNameAllStubs(HUNDRED_MEMBERS, 100));
}

}  // namespace
}  // namespace isoprof
