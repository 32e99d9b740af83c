// Both kinds of clock, simulated: wine has only the stepped one, and Windows uses the exact one.
#include "backends/suspend/cpu_account.h"

#include <gtest/gtest.h>

#include "base/units.h"

namespace isoprof {
namespace {

TEST(ExactAccount, LeavesASleeperAloneAndKeepsTimeOffTheCallThatBlocks) {
  const auto account = CpuAccount::Exact();
  EXPECT_FALSE(account->IsDue(0, 0, kMillisecond));
  EXPECT_TRUE(account->IsDue(700 * kMicrosecond, 0, kMillisecond));
  EXPECT_EQ(account->Settle(true, 0, 0), 0);
  EXPECT_FALSE(account->IsDue(20 * kMicrosecond, 0, kMillisecond));
  EXPECT_TRUE(account->IsDue(300 * kMicrosecond, 0, kMillisecond));
  EXPECT_EQ(account->Settle(false, 0, 0), 1020 * kMicrosecond);
}

TEST(ExactAccount, OwesLittleAndNothingForTimeThatWasNotToBeSampled) {
  const auto account = CpuAccount::Exact();
  for (int tick = 0; tick < 1000; ++tick) account->IsDue(kMillisecond, 0, kMillisecond);
  EXPECT_EQ(account->Settle(false, 0, 0), 33 * kMillisecond);
  account->IsDue(kMillisecond, 0, kMillisecond);
  account->Skip(0);
  account->IsDue(kMillisecond, 0, kMillisecond);
  EXPECT_EQ(account->Settle(false, 0, 0), kMillisecond);
}

TEST(SteppedAccount, WeighsAThreadThatHasHalfACpuByHalfAndEvenly) {
  const auto account = CpuAccount::Stepped(0);
  for (int64_t tick = 1; tick <= 3000; ++tick) {
    const int64_t now_ns = tick * kMillisecond;
    ASSERT_TRUE(account->IsDue(tick % 20 == 0 ? 10 * kMillisecond : 0, now_ns, kMillisecond));
    const int64_t weight_ns = account->Settle(false, now_ns, now_ns);
    if (tick > 500) {
      ASSERT_NEAR(weight_ns, 500 * kMicrosecond, 50 * kMicrosecond);
    }
  }
}

TEST(SteppedAccount, LeavesASleeperAloneUntilItsClockMoves) {
  const auto account = CpuAccount::Stepped(0);
  EXPECT_TRUE(account->IsDue(0, kMillisecond, kMillisecond));
  EXPECT_EQ(account->Settle(true, kMillisecond, kMillisecond), 0);
  EXPECT_FALSE(account->IsDue(0, kSecond, kMillisecond));
  EXPECT_TRUE(account->IsDue(10 * kMillisecond, kSecond + kMillisecond, kMillisecond));
  EXPECT_EQ(account->Settle(false, kSecond + kMillisecond, kSecond + kMillisecond), kMillisecond);
}

}  // namespace
}  // namespace isoprof
