// What a survey makes of code that comes and goes.
#include "runtimes/survey/survey.h"

#include <gtest/gtest.h>

#include "tests/support/reader_host.h"

namespace isoprof::test {
namespace {

// The VM has one piece of code at a time, which covers every address.
struct OnePiece {
  using Site = SurveyedSite;
  struct Question {
    uint64_t key;
  };

  std::shared_ptr<const Site> Answer(TargetMemory&, const Question&,
                                     const std::shared_ptr<const Site>&) const {
    return identity != 0 ? std::make_shared<const Site>(Site{0, UINT32_MAX, identity}) : nullptr;
  }
  bool IsAlive(TargetMemory&) const { return is_alive; }

  uint64_t identity = 1;
  bool is_alive = true;
};

class Surveying : public testing::Test {
 protected:
  // For a capture with `count` addresses, taken so long after the first. Returns the identity
  // that it gets for `address`, or 0.
  uint64_t Serve(uint64_t address, int64_t after_ns, uint64_t count = 1) {
    Capture capture{};
    const int64_t time_ns = start_ns_ + after_ns;
    capture.header.time_ns = time_ns;
    capture.header.state = static_cast<uint8_t>(state);
    capture.header.weight = weight;
    const auto need = [&] {
      for (uint64_t key = address; key < address + count; ++key)
        survey_.Need(key, time_ns, [&] { return OnePiece::Question{key}; });
    };
    int errands = 0;
    while (survey_.Awaits(capture, need) && ++errands < 10) errands_.WaitUntilIdle(600 * kSecond);
    EXPECT_LT(errands, 10);
    const SurveyedSite* site = survey_.Find(address, MomentOf(capture));
    return site ? site->identity : 0;
  }

  const std::shared_ptr<OnePiece> vm = std::make_shared<OnePiece>();
  // Of the next captures.
  ThreadState state = ThreadState::kRunning;
  int64_t weight = kMillisecond;

 private:
  // An errand counts as made at the time of its capture, if that lies ahead.
  const int64_t start_ns_ = MonotonicNow() + 3600 * kSecond;
  const std::shared_ptr<const ByteSource> memory_ = std::make_shared<MemoryBytes>();
  Errands errands_{{[] {}, kSecond, 1}};
  ReaderHost host_{errands_, 1, std::make_shared<OnlyMemory>(memory_)};
  Survey<OnePiece> survey_{host_, memory_, vm};
};

TEST_F(Surveying, NamesNeitherCodeForACaptureBetweenTwo) {
  EXPECT_EQ(Serve(8, 0), 1);
  vm->identity = 2;
  EXPECT_EQ(Serve(8, 20 * kMillisecond), 2);
  EXPECT_EQ(Serve(8, 10 * kMillisecond), 0);
  // Nor at an address of that room which is new.
  EXPECT_EQ(Serve(16, 30 * kMillisecond), 2);
  EXPECT_EQ(Serve(16, 10 * kMillisecond), 0);
}

TEST_F(Surveying, TakesNewCodeForWhatWasThereIfItsRoomHasLongBeenUnused) {
  EXPECT_EQ(Serve(8, 0), 1);
  vm->identity = 2;
  EXPECT_EQ(Serve(8, 10 * kSecond), 2);
  EXPECT_EQ(Serve(8, 10 * kSecond - kMillisecond), 2);
}

TEST_F(Surveying, NamesNoNewCodeForACaptureFromLongBeforeItWasRead) {
  EXPECT_EQ(Serve(8, 0), 1);
  EXPECT_EQ(Serve(8, -kSecond), 1) << "the first captures wait for the reader itself";
  vm->identity = 2;
  EXPECT_EQ(Serve(8, 10 * kSecond), 2);
  EXPECT_EQ(Serve(8, 10 * kSecond - 100 * kMillisecond), 0);
}

TEST_F(Surveying, KeepsCodeThatHasGoneOnlyForAMoment) {
  EXPECT_EQ(Serve(8, 0), 1);
  vm->identity = 0;
  EXPECT_EQ(Serve(8, 10 * kMillisecond), 1);
  EXPECT_EQ(Serve(8, 40 * kMillisecond), 0);
}

TEST_F(Surveying, NamesAWaitThatBeganWhileTheCodeOfAnEndedProcessWasKnown) {
  EXPECT_EQ(Serve(8, 0), 1);
  *vm = {.identity = 0, .is_alive = false};
  weight = 450 * kMillisecond;
  EXPECT_EQ(Serve(8, 450 * kMillisecond), 0);
  state = ThreadState::kBlocked;
  EXPECT_EQ(Serve(8, 450 * kMillisecond), 1);
  EXPECT_EQ(Serve(8, kSecond), 0);
}

TEST_F(Surveying, DoesNotKeepTheCodeOfAnEndedProcessThatReusedRoomsBeforeALag) {
  EXPECT_EQ(Serve(8, 0), 1);
  vm->identity = 2;
  EXPECT_EQ(Serve(8, 20 * kMillisecond), 2);
  EXPECT_EQ(Serve(8, 300 * kMillisecond), 2);
  *vm = {.identity = 0, .is_alive = false};
  EXPECT_EQ(Serve(8, 450 * kMillisecond), 0);
}

TEST_F(Surveying, EndsForACaptureWithMoreAddressesThanItKeeps) {
  EXPECT_EQ(Serve(8, 0, 130'000), 1);
  EXPECT_EQ(Serve(8, kMillisecond, 130'000), 1);
}

}  // namespace
}  // namespace isoprof::test
