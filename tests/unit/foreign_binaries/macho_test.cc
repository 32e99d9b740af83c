// Names, function starts and roots of Mach-O files, from zig's linker and from lld.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "programs.h"
#include "symbols/macho/macho_binary.h"
#include "symbols/open/open_binary.h"

namespace isoprof {
namespace {

constexpr char kOuter[] = "__ZN4shop5OuterEi";
constexpr char kHidden[] = "__ZN4shopL6HiddenEi";

uint64_t Offset(const std::string& name, const std::string& symbol) {
  return Address(name, symbol) - Address(name, "__mh_execute_header");
}

TEST(MachONames, ComeFromTheSymbolTable) {
  for (const auto& [name, arch] : {std::pair{"aarch64.macho", Arch::kArm64},
                                   {"x86_64.macho", Arch::kX86_64},
                                   {"lld.macho", Arch::kArm64}}) {
    SCOPED_TRACE(name);
    const auto binary = Open(name);
    const uint64_t outer = Offset(name, kOuter);
    EXPECT_EQ(binary->arch(), arch);
    EXPECT_EQ(binary->AddressOfOffset(outer), outer);
    EXPECT_EQ(binary->AddressOfOffset(Offset(name, "_sink")), std::nullopt);
    EXPECT_EQ(FunctionAt(*binary, outer + 4), "shop::Outer");
    EXPECT_EQ(FunctionAt(*binary, Offset(name, kHidden) + 4), "shop::Hidden");
    EXPECT_EQ(FunctionAt(*binary, Offset(name, "_leaf")), "leaf");
    EXPECT_EQ(binary->FunctionStart(outer + 4), outer);
    EXPECT_EQ(binary->FunctionStart(0), std::nullopt);
    EXPECT_FALSE(binary->FindRule(outer + 4));
  }
}

TEST(MachONames, GroupStrippedCodeByItsFunctionStart) {
  const auto binary = Open("stripped.macho");
  const uint64_t hidden = Offset("lld.macho", kHidden);
  EXPECT_EQ(binary->FunctionStart(hidden + 4), hidden);
  EXPECT_FALSE(binary->Name(hidden + 4).has_symbol);
  EXPECT_EQ(FunctionAt(*binary, hidden + 4), fmt::format("stripped.macho+{:#x}", hidden));
}

TEST(MachOBinary, HasItsUuidForABuildId) {
  const std::string listing = Bytes("aarch64.macho.uuid");
  std::string uuid = AsciiLower(Split(listing, " ").at(1));
  std::erase(uuid, '-');
  EXPECT_EQ(uuid.size(), 32U);
  EXPECT_EQ(Open("aarch64.macho")->build_id(), uuid);
}

TEST(MachOBinary, TakesItsPartOfAFatFile) {
  EXPECT_NE(Open("fat.macho")->arch(), Arch::kUnknown);
  for (const auto& [name, arch] :
       {std::pair{"aarch64.macho", Arch::kArm64}, {"x86_64.macho", Arch::kX86_64}}) {
    const auto binary = OpenMachO(BinaryBytes(Bytes("fat.macho")), "fat", arch);
    EXPECT_EQ((*binary)->build_id(), Open(name)->build_id());
    EXPECT_EQ(FunctionAt(**binary, Offset(name, kOuter)), "shop::Outer");
  }
}

TEST(MachOBinary, KnowsTheRootOnlyInTheSystemsOwnModule) {
  const uint64_t start = Offset("aarch64.macho", "_start");
  const auto dyld = OpenBinaryImage(Bytes("aarch64.macho"), "/usr/lib/dyld", OpenNothing);
  EXPECT_TRUE((*dyld)->FindRule(start + 4).value().outermost);
  EXPECT_FALSE((*dyld)->FindRule(Offset("aarch64.macho", kOuter)));
  EXPECT_FALSE(Open("aarch64.macho")->FindRule(start + 4));
}

// In the shared cache, a library's tables lie far from its code.
TEST(MachOBinary, FindsTheTablesOfALoadedLibraryByAddress) {
  constexpr uint64_t kGap = 1 << 20;
  std::string memory = Bytes("lld.macho");
  const size_t field = memory.find("__LINKEDIT") + 16;
  const auto offset = LoadAt<uint64_t>(memory, field + 16);
  const uint64_t address = Address("lld.macho", "__mh_execute_header") + offset + kGap;
  std::memcpy(&memory[field], &address, sizeof address);
  memory.insert(offset, kGap, '\0');
  const auto binary = OpenLoadedBinary(std::make_shared<MemoryBytes>(memory), "libshop.dylib");
  EXPECT_EQ(FunctionAt(**binary, Offset("lld.macho", kOuter) + 4), "shop::Outer");
}

TEST(LoadedImage, TakesMemoryForWhatIsThereAndNotForWhatItClaims) {
  std::string memory(2'500'000, 'x');
  memory.back() = 'y';
  const BinaryBytes image(std::make_shared<MemoryBytes>(memory), UINT64_MAX);
  const std::string bytes = image.Read(1, kMaxSectionSize);
  EXPECT_TRUE(bytes == memory.substr(1));
  EXPECT_LT(bytes.capacity(), 4 * memory.size());
}

TEST(MachOBinary, RefusesGarbage) {
  const std::string java_class("\xca\xfe\xba\xbe\0\0\0\x3d", 8);
  EXPECT_THAT(OpenBinaryImage(java_class, "A.class", OpenNothing).error().message,
              testing::HasSubstr("A.class: it has no 64-bit Mach-O header"));
  EXPECT_THAT(OpenBinaryImage(Bytes("lld.macho").substr(0, 99), "cut", OpenNothing).error().message,
              testing::HasSubstr("cut: its load commands are cut short"));
}

TEST(MachOBinary, SurvivesDamage) {
  const uint64_t outer = Offset("lld.macho", kOuter);
  const auto check = [&](const std::string& bytes) {
    const auto binary = OpenBinaryImage(bytes, "dyld", OpenNothing);
    if (!binary.ok()) return;
    (*binary)->FindRule(outer);
    ASSERT_LE((*binary)->FunctionStart(outer).value_or(0), outer);
    ASSERT_NE(FunctionAt(**binary, outer), "");
  };
  ForEachDamaged(Bytes("lld.macho"), check);
  const std::string fat = Bytes("fat.macho");
  ForEachDamaged(fat.substr(0, 48), [&](const std::string& head) { check(head + fat.substr(48)); });
}

}  // namespace
}  // namespace isoprof
