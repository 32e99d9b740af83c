// Binaries, their debug files and their symbols at their limits.
#include <gmock/gmock.h>

#include "runtimes/dart/dart_files.h"
#include "symbols/demangle.h"
#include "symbols/macho/macho_binary.h"
#include "symbols/open/open_binary.h"
#include "symbols/pe/pe_binary.h"
#include "tests/support/raw_bytes.h"
#include "tests/unit/limits/limits.h"

namespace isoprof {
namespace {

BinaryBytes EndlessBinary(std::string head) {
  return {std::make_shared<EndlessBytes>(std::move(head)), EndlessBytes::kSize};
}

Result<File> OpenNoFile(const std::string&) { return Error{"absent"}; }

// Its first section is code at address 0 that holds the whole file. Its PDB has the GUID 0.
std::string PeWith(uint16_t sections, uint32_t symbols) {
  std::string file = "MZ";
  const auto put = [&](size_t offset, const std::string& bytes) {
    file.resize(offset);
    file += bytes;
  };
  put(0x3c, BytesOf(0x40, "PE\0", uint16_t{0x8664}, sections, 0, 1, symbols, 168, 0x20b));
  put(0x58 + 108, BytesOf(7));
  put(0x58 + 160, BytesOf(0x200, 28, ".text\0\0", 0x10000, 0, 0x10000, 0, 0, 0, 0, 0x20000000));
  put(0x200, BytesOf(0, 0, 0, 2, 30, 0, 0x21c) + "RSDS" + BytesOf(0, 0, 0, 0, 0, "a.pdb"));
  return file;
}

TEST_F(Limits, HeadersThatAreTooLargeAreRefused) {
  EXPECT_TRUE(OpenPe(EndlessBinary(PeWith(1024, 0)), "a", OpenNoFile).ok());
  EXPECT_THAT(OpenPe(EndlessBinary(PeWith(1025, 0)), "a", OpenNoFile).error().message,
              testing::HasSubstr("more than 1,024 sections"));
  const std::string macho = BytesOf(0xfeedfacf, 0, 0, 0, 1, UINT32_MAX, 0, 0, 0, UINT32_MAX);
  EXPECT_FALSE(OpenMachO(EndlessBinary(macho), "a", Arch::kArm64).ok());
  ExpectPeakBelow(2 * kMiB);
}

TEST_F(Limits, ATableThatIsTooLargeCountsAsAbsent) {
  const auto symbols = static_cast<uint32_t>(kMaxSectionSize / 18 + 1);
  const auto binary = OpenPe(EndlessBinary(PeWith(1, symbols)), "a", OpenNoFile);
  EXPECT_EQ((*binary)->Name(0x10).frames.at(0).function, "a+0x10");
  ExpectPeakBelow(kMiB);
}

TEST_F(Limits, ADartSnapshotThatIsTooLargeCountsAsAbsent) {
  // Every 16 bytes read as the end of a file whose snapshot starts at 0.
  const EndlessBytes file("", BytesOf(uint64_t{0}, uint64_t{0xf6f6dcdc}));
  auto binary = OpenPe(EndlessBinary(PeWith(1, 0)), "app", OpenNoFile);
  EXPECT_FALSE(dart::OpenDartFile({"app", file, 512 * kMiB + 16, OpenNoFile}, *binary));
  ExpectPeakBelow(kMiB);
}

TEST_F(Limits, APdbsUnitsTogetherLoadNoMoreThanItsSize) {
  constexpr int kUnits = 1000;
  constexpr int kStreamSize = 64 << 10;
  // Unit N has the code at address N, and all have stream 4, whose one procedure covers all code.
  std::string units, contributions = BytesOf(0);
  for (int unit = 0; unit < kUnits; ++unit) {
    units += std::string(34, '\0') + BytesOf(uint16_t{4}, kStreamSize) + std::string(28, '\0');
    contributions += BytesOf(1, unit, 1, 0, unit, 0, 0);
  }
  std::string index = BytesOf(0, 0, 0, 0, 0, 0, static_cast<uint32_t>(units.size()),
                              static_cast<uint32_t>(contributions.size()));
  index.resize(64);
  std::string stream =
      BytesOf(4, uint16_t{39}, uint16_t{0x1110}, 0, 0, 0, kUnits, 0, 0, 0, 0, uint16_t{1}, "\0f");
  stream.resize(kStreamSize);
  const auto open_pdb = [&](const std::string&) -> Result<File> {
    ISOPROF_ASSIGN(File file, File::CreateTemporary());
    ISOPROF_TRY(
        file.Write(MsfOf({"", std::string(28, '\0'), "", index + units + contributions, stream})));
    return file;
  };
  const auto binary = OpenBinaryImage(PeWith(1, 0), "a", open_pdb);
  EXPECT_EQ((*binary)->Name(0).frames.at(0).function, "f");
  for (int unit = 1; unit < kUnits; ++unit) (*binary)->Name(unit);
  ExpectPeakBelow(2 * kMiB);
}

TEST_F(Limits, ASymbolThatIsTooLongStaysMangled) {
  EXPECT_EQ(ReadableName("_RNvC1a4000" + std::string(4000, 'f')), "a::" + std::string(4000, 'f'));
  const std::string symbol = "_RNvC1a5000" + std::string(5000, 'f');
  EXPECT_EQ(ReadableName(symbol), symbol);
}

TEST_F(Limits, ASymbolWhoseTextKeepsDoublingStaysMangled) {
  if (!HAS_BOUNDED_DEMANGLER) GTEST_SKIP() << "this C++ runtime's demangler cannot be stopped";
  // f(A<int, int>, A<that, that>, ...), which comes to 35 MB.
  std::string symbol = "_Z1f1AIiiE";
  for (const char last : std::string_view("0123456789ABCDEFGHIJ")) {
    EXPECT_TRUE(last > '9' || ReadableName(symbol) == "f");
    symbol += {'S', '_', 'I', 'S', last, '_', 'S', last, '_', 'E'};
  }
  EXPECT_EQ(ReadableName(symbol), symbol);
  ExpectPeakBelow(4 * kMiB);
}

}  // namespace
}  // namespace isoprof
