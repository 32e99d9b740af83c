#include <gtest/gtest.h>

#include "base/flat_map.h"
#include "base/text.h"
#include "base/units.h"

namespace isoprof {
namespace {

TEST(Units, ReadWhatPeopleType) {
  EXPECT_EQ(*ParseDuration(" 1.5 S\r"), 1500 * kMillisecond);
  EXPECT_EQ(*ParseDuration("2m"), 120 * kSecond);
  EXPECT_EQ(*ParseDuration("0"), 0);
  EXPECT_EQ(*ParseSize("16MiB"), 16 << 20);
  EXPECT_EQ(*ParseRate("2.5kHz"), 2500);
  for (const char* bad :
       {"", "10", "-1s", "1,5s", "1.2.3s", "s", "1e400s", "99999999999999999999h"}) {
    EXPECT_FALSE(ParseDuration(bad).ok()) << bad;
  }
}

TEST(Units, SharesDoNotRoundTroubleAway) {
  EXPECT_EQ(FormatShare(99'999, 100'000), "99.9%");
  EXPECT_EQ(FormatShare(1, 100'000), "<0.1%");
  EXPECT_EQ(FormatShare(5, 5), "100%");
  EXPECT_EQ(FormatCount(1'234'567), "1,234,567");
  EXPECT_EQ(FormatDuration(999'700'000), "1.00 s");
}

TEST(Text, AnyBytesBecomeHarmlessText) {
  EXPECT_EQ(ValidUtf8("a\xc3\xa9\n"), "a\xc3\xa9\n");
  EXPECT_EQ(ValidUtf8("cut\xc3"), "cut\xef\xbf\xbd");
  EXPECT_EQ(ValidUtf8("\xc0\x80"), "\xef\xbf\xbd\xef\xbf\xbd");
  EXPECT_EQ(Printable("\x1b[2J\n\xc2\x9b"), "\\x1b[2J\\n\\u009b");
}

TEST(FlatMap, KeepsEveryKeyAsItGrows) {
  FlatMap<uint64_t> map;
  for (uint64_t key = 0; key < 10'000; ++key) map[key << 32] = key;
  EXPECT_EQ(map.size(), 10'000U);
  for (uint64_t key = 0; key < 10'000; ++key) ASSERT_EQ(*map.Find(key << 32), key);
  EXPECT_EQ(map.Find(1), nullptr);
  EXPECT_EQ(map.Find(FlatMap<uint64_t>::kNoKey), nullptr);
}

}  // namespace
}  // namespace isoprof
