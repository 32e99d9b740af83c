// Tests that fail on purpose, for runner_test.py. Most fail only in their first run, so that a
// retry would hide the failure.
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

// Counts from 1, in a file that has the test's name.
size_t CountThisRun() {
  const std::string file = testing::UnitTest::GetInstance()->current_test_info()->name();
  const size_t runs = FileSize(file) + 1;
  WriteFile(file, std::string(runs, '.'));
  return runs;
}

void MissARange() { EXPECT_NEAR(0.6, 0.75, 0.05) << kStatistical; }

// Misses a range in the first run, and returns whether this is that run.
bool MissAtFirst() {
  if (CountThisRun() > 1) return false;
  MissARange();
  return true;
}

const Words kReporter = {"sh", "-c", "echo '==1==ERROR: AddressSanitizer: made up' >&2"};
const Words kCrasher = {"sh", "-c", "ulimit -c 0; kill -SEGV $$"};

TEST(Made, Passes) { CountThisRun(); }

TEST(Made, Skips) {
  CountThisRun();
  GTEST_SKIP();
}

TEST(Made, MissesOnce) { MissAtFirst(); }

TEST(Made, MissesAlways) {
  CountThisRun();
  MissARange();
}

TEST(Made, FailsOnce) { EXPECT_GT(CountThisRun(), 1); }

TEST(Made, MissesAndThenFails) {
  const size_t run = CountThisRun();
  if (run == 1) MissARange();
  EXPECT_NE(run, 2);
}

TEST(Made, MissesAndFails) { EXPECT_FALSE(MissAtFirst()); }

TEST(Made, MissesAndThrows) {
  if (MissAtFirst()) throw std::runtime_error("made up");
}

TEST(Made, MissesAndCrashes) {
  if (MissAtFirst()) std::abort();
}

TEST(Made, MissesAndHangs) {
  if (MissAtFirst()) pause();
}

// LeakSanitizer ends a process in this way.
TEST(Made, MissesAndFailsAtExit) {
  if (MissAtFirst()) std::atexit([] { _exit(23); });
}

TEST(Made, HasAChildThatReports) {
  if (CountThisRun() == 1) RunCommand(kReporter);
}

TEST(Made, HasAChildThatCrashes) {
  if (CountThisRun() == 1) RunCommand(kCrasher);
}

TEST(Made, MissesAndHasAChildThatCrashesUnwatched) {
  if (!MissAtFirst()) return;
  const Process child(kCrasher);
  ASSERT_TRUE(WaitUntil([&] { return !child.Running(); }));
}

TEST(Made, HasAChildThatMayCrash) {
  CountThisRun();
  RunCommand(kCrasher, {.may_crash = true});
}

}  // namespace
}  // namespace isoprof::test
