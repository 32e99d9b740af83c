// The parts that must work in little memory, whatever passes through them.
#include <gmock/gmock.h>

#include <random>

#include "base/units.h"
#include "compat/file.h"
#include "outputs/files/run_totals.h"
#include "profile/profile.h"
#include "store/memory/record_store.h"
#include "store/pieces/time_cut.h"
#include "store/pieces/window.h"
#include "tests/support/counted_heap.h"
#include "tests/support/record_log.h"

namespace isoprof {
namespace {

using testing::ElementsAre;

// Random stacks in many generations. Locations are named late, lose their names, or never get one.
class Churn final : public RecordSource {
 public:
  explicit Churn(uint32_t generations) : generations_(generations) {}

  Status Replay(RecordSink& sink) const override {
    std::mt19937 random;
    const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
    sink.OnInfo({.start_ns = 500, .end_ns = 600, .start_unix_ns = kSecond});
    for (uint32_t base = 0; base < generations_ * kIds; base += kIds) {
      const Frame name{base + 1}, marker{base + 2}, nameless{base + 3};
      sink.OnString(base + 1, "f");
      sink.OnString(base + 2, kTruncatedFrame);
      sink.OnString(base + 3, "");
      sink.OnLocation({.id = base + 1, .kind = FrameKind::kMarker, .frames = {&marker, 1}});
      sink.OnIsolate({.id = base + 1, .pid = 1, .name = base + 3, .handle = base / kIds % 5});
      sink.OnIsolate({.id = base + 1, .pid = 1, .name = base + 1, .handle = base / kIds % 5});
      for (uint32_t n = 2; n < kIds; ++n) {
        sink.OnLocation({.id = base + n});
        sink.OnStack(
            {base + n, n < 10 ? 0 : base + 1 + below(n - 1), base + 1 + below(n < 10 ? 2 : n)});
        sink.OnSample({.time_ns = base + n, .weight = below(9), .stack = base + 2 + below(n - 1)});
        if (const uint32_t earlier = 1 + below(base + n); earlier % kIds != 1) {
          sink.OnLocation({.id = earlier,
                           .frames = {below(5) ? &name : &nameless, 1},
                           .has_symbol = below(4) != 0});
        }
      }
      sink.OnEvent({.time_ns = base, .duration_ns = 3 * kIds});
      sink.OnLoss({base, 2, 3});
      sink.OnTally("generations", base / kIds);
      sink.OnNote("note " + std::to_string(base / kIds % 3));
      sink.OnForget();
    }
    return {};
  }

 private:
  static constexpr uint32_t kIds = 1000;
  const uint32_t generations_;
};

TEST(RunTotals, AreThoseOfAProfile) {
  const Churn source(20);
  const RunTotals totals = *CountTotals(source);
  const Profile profile = std::move(*Profile::Load(source));
  const ProfileTotals& expected = profile.totals();
  EXPECT_EQ(totals.samples, 20 * 998U);
  EXPECT_GT(expected.named, 1000U);
  EXPECT_EQ(totals.named, expected.named);
  EXPECT_GT(expected.truncated, 1000U);
  EXPECT_LT(expected.truncated, 19'000U);
  EXPECT_EQ(totals.truncated, expected.truncated);
  EXPECT_EQ(totals.weight, expected.weight);
  EXPECT_EQ(totals.lost, expected.lost);
  EXPECT_EQ(totals.lost_weight, expected.lost_weight);
  EXPECT_EQ(totals.events, expected.events);
  EXPECT_EQ(totals.isolates, 5U);
  EXPECT_EQ(profile.tables().isolates.size(), 1 + 5U);
  EXPECT_EQ(totals.tallies, profile.tallies());
  EXPECT_EQ(totals.first_notes, profile.notes());
  EXPECT_EQ(totals.info.start_ns, profile.info().start_ns);
  EXPECT_EQ(totals.info.end_ns, profile.info().end_ns);
  EXPECT_EQ(totals.info.start_unix_ns, profile.info().start_unix_ns);
}

TEST(RunTotals, TakeAboutAByteForEachLocation) {
  TakePeakHeapBytes();
  const size_t before = LiveHeapBytes();
  EXPECT_EQ(CountTotals(Churn(500))->samples, 500 * 998U);
  EXPECT_LT(TakePeakHeapBytes() - before, 1'000'000U);
}

TEST(RecordStore, KeepsEachNoteOnceAndTheStaleOnesGo) {
  RecordStore store(10, 0);
  const size_t before = LiveHeapBytes();
  for (int i = 0; i < 100'000; ++i) {
    if (i % 1000 == 0) store.OnNote("lasting");
    store.OnNote("about process " + std::to_string(i));
  }
  EXPECT_LT(LiveHeapBytes() - before, 6'000'000U);
  const RunTotals totals = *CountTotals(store);
  EXPECT_EQ(totals.first_notes.at(0), "lasting");
  EXPECT_GT(totals.notes, 10'000U);
  EXPECT_EQ(totals.notes + totals.tallies.at("notes.evicted"), 100'001U);
  Log log;
  ASSERT_TRUE(store.Replay(log).ok());
  EXPECT_EQ(log.notes.size(), totals.notes);
}

// Returns the memory that a window of 100 s takes, each with 5,000 samples of 3 bytes.
size_t FillWindow(ScratchFactory scratch) {
  const size_t before = LiveHeapBytes();
  Splitter records;
  Window window(records, 100 * kSecond, kMaxWindowBytes, {std::move(scratch), 100'000});
  std::mt19937 random;
  for (int64_t second = 1; second <= 100; ++second) {
    for (int i = 0; i < 5000; ++i)
      records.OnSample({second * kSecond + static_cast<int64_t>(random() % kSecond), 1});
    records.OnInfo({.start_ns = kSecond, .end_ns = (second + 1) * kSecond});
    EXPECT_TRUE(window.StartSegment().ok());
  }
  const size_t bytes = LiveHeapBytes() - before;
  const auto copy = window.Copy();
  EXPECT_TRUE(copy->Close().ok());
  EXPECT_EQ(CountTotals(*copy)->samples, 500'000U);
  return bytes;
}

TEST(Window, PutsWhatDoesNotFitInMemoryInAFileIfItCan) {
  EXPECT_LT(FillWindow(MakeScratchFile), 300'000U);
  EXPECT_GT(FillWindow([] { return Error{"no room"}; }), 1'000'000U);
}

TEST(TimeCut, CutsWhatReachesIntoItsRange) {
  Log cut, expected;
  TimeCut range(100, 200, cut);
  for (const int64_t time_ns : {99, 100, 200}) range.OnSample({time_ns, 50});
  range.OnSample({.time_ns = 110, .weight = 50, .state = ThreadState::kBlocked});
  expected.OnSample({100, 50});
  expected.OnSample({.time_ns = 110, .weight = 10, .state = ThreadState::kBlocked});
  for (const int64_t duration_ns : {0, 50, 60, 500})
    range.OnEvent({.time_ns = 50, .duration_ns = duration_ns});
  for (const int64_t duration_ns : {10, 100})
    expected.OnEvent({.time_ns = 100, .duration_ns = duration_ns});
  range.OnIdleTime({1, 0, 100, 80});
  range.OnIdleTime({1, 50, 150, 80});
  expected.OnIdleTime({1, 100, 150, 40});
  for (const int64_t time_ns : {99, 200}) range.OnLoss({time_ns, 1, 1});
  expected.OnLoss({200, 1, 1});
  range.OnNote("twice");
  range.OnNote("twice");
  EXPECT_EQ(cut.samples, expected.samples);
  EXPECT_EQ(cut.records, expected.records);
  EXPECT_THAT(cut.notes, ElementsAre("twice"));
}

}  // namespace
}  // namespace isoprof
