// A thread's ledger, on a made-up CPU whose scheduler counts time every 4 ms and at each switch.
#include "bpf/ledger.h"

#include <gtest/gtest.h>

#include <random>
#include <utility>

namespace isoprof {
namespace {

constexpr uint64_t kStepNs = 10'000;
constexpr uint64_t kPeriodNs = 100'000;
constexpr uint64_t kCountNs = 4'000'000;
constexpr uint64_t kDeepBytes = 1'000'000;
constexpr uint64_t kMs = 1'000'000;

class Ledger : public testing::Test {
 protected:
  // The thread has run long before, and its count is stale at its first tick.
  Ledger() { Run(3 * kMs, false), cpu_ns = 0; }

  void Run(uint64_t ns, bool timer_fires = true) {
    for (const uint64_t end = now_.time_ns + ns; now_.time_ns < end;) {
      now_.time_ns += kStepNs;
      cpu_ns += kStepNs;
      uncounted_ns_ += kStepNs;
      if (now_.time_ns % kCountNs == 0) Count();
      if (!timer_fires || now_.time_ns % kPeriodNs != 0 || now_.time_ns < busy_until_ns_) continue;
      const uint64_t more = isoprof_enter_tick(&ledger_, &now_);
      const uint64_t ticks = isoprof_ticks_to_carry(&ledger_, 1 + more, stack_bytes);
      skipped += more;
      weight_ns += ticks * kPeriodNs;
      if (stack_bytes == kDeepBytes) deep_weight_ns += ticks * kPeriodNs;
      if (ticks == 0) continue;
      busy_until_ns_ = now_.time_ns + stack_bytes / bytes_a_ns;
      isoprof_enter_capture(&ledger_, busy_until_ns_, stack_bytes, true);
      if (stack_bytes == kDeepBytes) busy_until_ns_ += held_back_ns;
      ++captures;
    }
  }
  void Steal(uint64_t ns) { now_.time_ns += ns; }
  void Sleep(uint64_t ns) {
    Count();
    ++now_.switches;
    now_.time_ns += ns;
  }
  uint64_t UnpaidAtExit() const { return isoprof_ticks_unpaid(&ledger_, &now_); }

  uint64_t stack_bytes = 0;
  uint64_t bytes_a_ns = 4;
  uint64_t held_back_ns = 0;  // after a deep capture
  uint64_t captures = 0;
  uint64_t deep_weight_ns = 0;
  uint64_t cpu_ns = 0;
  uint64_t weight_ns = 0;
  uint64_t skipped = 0;

 private:
  void Count() { now_.runtime_ns += std::exchange(uncounted_ns_, 0); }

  isoprof_ledger ledger_{};
  isoprof_tick now_{.period_ns = kPeriodNs};
  uint64_t uncounted_ns_ = 0;
  uint64_t busy_until_ns_ = 0;
};

TEST_F(Ledger, AddsNothingForIdleOrStolenTimeOrTheChanceOfShortTurns) {
  std::mt19937 random(1);
  for (int turn = 0; turn < 20'000; ++turn) {
    Run(kStepNs * (1 + random() % (turn % 100 == 0 ? 2000 : 25)));
    if (turn % 7 == 0) Steal(kPeriodNs * (random() % 300));
    Sleep(kStepNs * (random() % 3000));
  }
  EXPECT_EQ(skipped, 0U);
  EXPECT_EQ(UnpaidAtExit(), 0U);
}

TEST_F(Ledger, PaysForThrottledTicksButNeverAboveCpuTime) {
  Run(10 * kMs);
  for (int round = 0; round < 100; ++round) {
    Run(3 * kMs, false);
    Steal(round % 3 * 8 * kMs);
    Run(kMs);
    ASSERT_LE(weight_ns, cpu_ns);
  }
  Run(kCountNs);
  EXPECT_GE(weight_ns + 2 * kPeriodNs, cpu_ns);
}

TEST_F(Ledger, GivesTheTicksOfLongCapturesToDeepStacksAlone) {
  Run(10 * kMs);
  uint64_t deep_captures = 0;
  for (int turn = 0; turn < 100; ++turn) {
    stack_bytes = kDeepBytes;
    captures = 0;
    Run(kMs);
    deep_captures += captures;
    stack_bytes = 1000;
    Run(kMs);
  }
  EXPECT_EQ(deep_captures, 200U) << "each is followed by a rest of its own length";
  EXPECT_EQ(deep_weight_ns + UnpaidAtExit() * kPeriodNs, 100 * kMs);
  EXPECT_EQ(weight_ns - deep_weight_ns, 110 * kMs);
}

TEST_F(Ledger, SharesFairlyTheTicksThatAKernelHoldsBackAfterACapture) {
  bytes_a_ns = 25;
  held_back_ns = 2 * kPeriodNs;
  Run(10 * kMs);
  std::mt19937 random(1);
  uint64_t deep_ns = 0;
  for (int turn = 0; turn < 1000; ++turn) {
    const uint64_t length_ns = kMs + kStepNs * (random() % 30);
    stack_bytes = kDeepBytes;
    Run(length_ns);
    deep_ns += length_ns;
    stack_bytes = 1000;
    Run(kMs);
  }
  EXPECT_NEAR(deep_weight_ns, deep_ns, 0.01 * static_cast<double>(deep_ns));
  EXPECT_LE(weight_ns, cpu_ns);
}

TEST_F(Ledger, TellsWhatAThreadThatEndsWasNotPaid) {
  Run(13 * kMs);
  Run(8 * kMs, false);
  EXPECT_NEAR(UnpaidAtExit() * kPeriodNs, 8 * kMs, 2 * kPeriodNs);
  EXPECT_TRUE(isoprof_can_place(80, kPeriodNs));
  EXPECT_FALSE(isoprof_can_place(8000, kPeriodNs));
}

}  // namespace
}  // namespace isoprof
