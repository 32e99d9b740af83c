#include <gmock/gmock.h>

#include <random>

#include "base/units.h"
#include "profile/profile.h"
#include "store/pieces/late_names.h"
#include "store/pieces/window.h"

namespace isoprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

// Plays a recorder that takes a sample each millisecond, each second in a function of its own.
struct Flight {
  Flight(int64_t length_ns, uint64_t max_bytes) : window(records, length_ns, max_bytes) {}

  void RunFor(int seconds) {
    for (int i = 0; i < seconds; ++i) {
      const uint32_t id = ++second;
      const Frame frame{id};
      records.OnString(id, "f" + std::to_string(id));
      records.OnLocation({.id = id, .frames = {&frame, 1}});
      records.OnStack({id, 0, id});
      for (int64_t ms = 0; ms < 1000; ++ms) {
        const auto jitter = static_cast<int64_t>(random() % kMillisecond);
        records.OnSample({id * kSecond + ms * kMillisecond + jitter, kMillisecond, id});
      }
      records.OnTally("seconds", id);
      records.OnInfo({.start_ns = kSecond, .end_ns = (id + 1) * kSecond});
      if (window.WantsNewSegment()) {
        ASSERT_TRUE(window.StartSegment().ok());
      }
    }
  }

  Profile Snapshot() {
    copy = window.Copy();
    EXPECT_TRUE(copy->Close().ok());
    return std::move(*Profile::Load(*copy));
  }

  Splitter records;
  Window window;
  std::unique_ptr<WindowCopy> copy;
  std::mt19937 random;
  uint32_t second = 0;
};

TEST(Window, HoldsItsLengthAndLittleMore) {
  Flight flight(10 * kSecond, kMaxWindowBytes);
  flight.RunFor(3);
  EXPECT_EQ(flight.Snapshot().totals().samples, 3000U);
  flight.RunFor(198);
  const Profile profile = flight.Snapshot();
  EXPECT_EQ(profile.totals().samples, 10'000U);
  EXPECT_EQ(profile.info().start_ns, 192 * kSecond);
  EXPECT_EQ(profile.tables().functions.size(), 1 + 12U);
  EXPECT_THAT(profile.tallies(), ElementsAre(Pair("seconds", 12)));
  EXPECT_TRUE(profile.notes().empty());
}

TEST(Window, IsShortenedPastItsBytesAndSaysSo) {
  Flight flight(20 * kSecond, 40'000);
  flight.RunFor(100);
  const Profile profile = flight.Snapshot();
  // The jitter alone takes 2.5 bytes a sample.
  EXPECT_LT(profile.totals().samples, 16'000U);
  EXPECT_GT(profile.totals().samples, 5'000U);
  EXPECT_THAT(profile.notes(), ElementsAre(HasSubstr(" s fit in 39.1 KB")));
}

TEST(LateNames, PassesOnlyTheNamesOfOlderLocations) {
  Definitions piece;
  LateNames late(UINT32_MAX - 1, piece);
  const Frame old_frame{7};
  const Frame new_frame{8};
  late.OnString(7, "old");
  late.OnString(8, "new");
  late.OnLocation({.id = UINT32_MAX - 1, .frames = {&old_frame, 1}});
  late.OnLocation({.id = 1, .frames = {&new_frame, 1}});
  EXPECT_EQ(piece.StringOf(piece.LocationOf(UINT32_MAX - 1).frames[0].function), "old");
  EXPECT_EQ(piece.LocationOf(1).id, 0U);
  EXPECT_EQ(piece.StringOf(8), "");
}

}  // namespace
}  // namespace isoprof
