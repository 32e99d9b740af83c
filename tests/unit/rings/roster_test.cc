// Which clocks the interrupter reads, in a made-up process that ticks each millisecond.
#include "in_target/interrupter/roster.h"

#include <gtest/gtest.h>

#include <numeric>
#include <set>
#include <vector>

#include "base/units.h"

namespace isoprof {
namespace {

class RosterTest : public testing::Test, Roster::Visitor {
 protected:
  void Start(uint32_t threads) {
    used_ns.resize(threads);
    seen_ns.resize(threads);
    for (uint32_t tid = 0; tid < threads; ++tid) roster_.Add(tid);
    Run(100, {0});
    reads = visits = 0;
  }
  void Run(int ticks, const std::vector<uint32_t>& running, bool wall = false,
           int64_t each_ns = kMillisecond) {
    for (; ticks > 0; --ticks) {
      for (const uint32_t tid : running) used_ns[tid] += each_ns;
      roster_.Tick(now_ns_ += kMillisecond, wall, *this);
    }
  }

  std::vector<int64_t> used_ns, seen_ns;
  std::set<uint32_t> exited, seen_to_exit;
  int64_t seen_late_ns = 0;
  uint64_t reads = 0;
  uint64_t visits = 0;

 private:
  std::optional<int64_t> CpuTimeOf(uint32_t tid) override {
    ++reads;
    return exited.contains(tid) ? std::nullopt : std::optional(used_ns[tid]);
  }
  int64_t CpuTimeOfProcess() override { return std::reduce(used_ns.begin(), used_ns.end()); }
  void Visit(uint32_t tid, Roster::Thread& thread, int64_t cpu_ns, bool was_aside) override {
    ++visits;
    seen_ns[tid] += cpu_ns - thread.cpu_ns;
    if (was_aside) seen_late_ns += cpu_ns - thread.cpu_ns;
  }
  void OnExit(uint32_t tid, Roster::Thread&) override { seen_to_exit.insert(tid); }

  Roster roster_;
  int64_t now_ns_ = kSecond;
};

TEST_F(RosterTest, ReadsFewClocksOfThousandsThatSleep) {
  Start(2000);
  Run(1000, {0});
  EXPECT_LE(reads, 6U * 1000);
  EXPECT_EQ(seen_ns, used_ns);
}

TEST_F(RosterTest, FindsASleeperThatWakesWithAllItsTimeAndThenWatchesIt) {
  Start(2000);
  Run(10, {0, 1234});
  EXPECT_EQ(seen_ns, used_ns);
  Run(500, {0});
  Run(1, {1234});
  EXPECT_EQ(seen_ns, used_ns);
}

TEST_F(RosterTest, BoundsItsReadsWhileSleepersKeepStirring) {
  Start(2000);
  for (uint32_t tid = 1; tid <= 1000; ++tid) Run(1, {tid}, false, 100 * kMicrosecond);
  EXPECT_LE(reads, 250U * 1000);
  Run(510, {});
  EXPECT_EQ(seen_ns, used_ns);
}

TEST_F(RosterTest, WatchesAPoolWhileItWorksAndNoLonger) {
  Start(2000);
  for (uint32_t tid = 1; tid < 2000; ++tid) Run(2, {tid});
  EXPECT_LE(seen_late_ns, 40 * kMillisecond) << "of 4 s";
  EXPECT_EQ(seen_ns, used_ns);
  Run(2100, {0});
  reads = 0;
  Run(1000, {0});
  EXPECT_LE(reads, 6U * 1000);
}

TEST_F(RosterTest, NoticesThatASleeperHasExited) {
  Start(2000);
  exited = {77};
  Run(510, {0});
  EXPECT_EQ(seen_to_exit, exited);
}

TEST_F(RosterTest, VisitsEveryThreadInWallMode) {
  Start(2000);
  Run(10, {}, true);
  EXPECT_EQ(visits, 10U * 2000);
}

TEST_F(RosterTest, VisitsEveryThreadOfASmallProcess) {
  Start(100);
  Run(1000, {});
  EXPECT_EQ(visits, 1000U * 100);
}

}  // namespace
}  // namespace isoprof
