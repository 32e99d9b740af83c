#include "base/errands.h"

#include <gtest/gtest.h>

#include <future>
#include <new>
#include <numeric>
#include <thread>
#include <vector>

#include "base/units.h"

namespace isoprof {
namespace {

constexpr Errands::Options kOptions{[] {}, kMillisecond, 4};
constexpr int64_t kLong = 60 * kSecond;

TEST(Errands, OfOneLaneRunInOrder) {
  Errands errands(kOptions);
  const auto lane = errands.NewLane();
  std::vector<int> order;
  for (int i = 0; i < 1000; ++i) errands.Post(lane, [&, i] { return order.push_back(i), i; });
  const auto last = errands.Post(lane, [] { return 7; });
  ASSERT_TRUE(errands.WaitUntilIdle(kLong));
  std::vector<int> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(order, expected);
  EXPECT_EQ(*last->result(), 7);
}

TEST(Errands, OneThatIsStuckHoldsUpOnlyItsLaneAndNotTheEnd) {
  std::promise<void> release;
  std::shared_ptr<Pending<int>> stuck;
  std::shared_ptr<Pending<int>> behind;
  {
    Errands errands(kOptions);
    const auto lane = errands.NewLane();
    stuck = errands.Post(lane, [gate = release.get_future().share()] { return gate.wait(), 1; });
    behind = errands.Post(lane, [] { return 2; });
    const auto other = errands.Post(errands.NewLane(), [] { return 3; });
    while (!other->is_over()) std::this_thread::yield();
    EXPECT_FALSE(errands.WaitUntilIdle(kMillisecond));
    EXPECT_TRUE(errands.WaitUntilIdle(kMillisecond, 0));
    EXPECT_GE(behind->StuckFor(), kOptions.help_after_ns);
  }
  EXPECT_EQ(stuck->result(), nullptr);
  release.set_value();
  while (!behind->is_over()) std::this_thread::yield();
  EXPECT_EQ(*stuck->result(), 1);
  EXPECT_EQ(behind->result(), nullptr);
}

TEST(Errands, OneThatRunsOutOfMemoryIsCountedAndTheNextRuns) {
  Errands errands(kOptions);
  const auto lane = errands.NewLane();
  const auto failed = errands.Post(lane, []() -> int { throw std::bad_alloc(); });
  const auto next = errands.Post(lane, [] { return 1; });
  ASSERT_TRUE(errands.WaitUntilIdle(kLong));
  EXPECT_TRUE(failed->is_over());
  EXPECT_EQ(failed->result(), nullptr);
  EXPECT_NE(next->result(), nullptr);
  EXPECT_EQ(errands.TakeFailures(), 1);
}

TEST(Errands, RunOnNewThreadsOnceThoseAreRenewed) {
  Errands errands(kOptions);
  const auto lane = errands.NewLane();
  const auto count = [] {
    thread_local int errands_of_thread = 0;
    return ++errands_of_thread;
  };
  for (int i = 0; i < 10; ++i) errands.Post(lane, count);
  ASSERT_TRUE(errands.WaitUntilIdle(kLong));
  errands.RenewThreads();
  const auto after = errands.Post(lane, count);
  ASSERT_TRUE(errands.WaitUntilIdle(kLong));
  EXPECT_EQ(*after->result(), 1);
}

}  // namespace
}  // namespace isoprof
