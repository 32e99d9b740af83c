// Programs whose habits have given other samplers wrong numbers and stacks.
#include <gmock/gmock.h>

#include <iostream>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::ContainsRegex;

class Habits : public BothBackends {
 protected:
  static Recorded Record(const std::string& habit, const Words& options = {}) {
    return Recorded({Program("habits"), habit}, Words{"--backend", GetParam()} + options);
  }
};

ON_BOTH_BACKENDS(Habits);

TEST_P(Habits, EightBusyThreadsEachGetTheirOwnTime) {
  const Recorded run = Record("crowd", {kFast});
  for (int i = 0; i < 8; ++i) {
    const std::string name = "Busy" + std::to_string(i);
    ExpectWithin5Percent(name, run.folded.With(name).Seconds(), Printed(run.outcome.out, name));
  }
}

TEST_P(Habits, ThreadsBrieferThanAPeriodAreCountedOrSaidToBeMissing) {
  const Recorded run = Record("brief");
  double brief_s = 0;
  for (const char* name : {"Brief300", "Brief900", "Brief1500"})
    brief_s += Printed(run.outcome.out, name);
  const std::string& summary = run.outcome.err;
  ASSERT_THAT(summary, ContainsRegex("s sampled of [0-9.]+ s used"));
  const std::string before_used = "s sampled of ";
  EXPECT_GE(std::stod(summary.substr(summary.find(before_used) + before_used.size())), brief_s);
  if (GetParam() == "fallback") return;
  for (const char* name : {"Brief300", "Brief900", "Brief1500"}) {
    const double true_s = Printed(run.outcome.out, name);
    std::cout << name << ": " << run.folded.With(name).Seconds() / true_s << " of its time\n";
    EXPECT_NEAR(run.folded.With(name).Seconds(), true_s, 0.1 * true_s) << kStatistical << name;
  }
}

TEST_P(Habits, WorkThatCyclesAtTheSamplingPeriodIsSplitRightly) {
  const Recorded run = Record("periodic");
  const double tenth_s = run.folded.With("Tenth").Seconds();
  const double share = tenth_s / (tenth_s + run.folded.With("Rest").Seconds());
  std::cout << "the tenth has " << share << "\n";
  EXPECT_NEAR(share, 0.1, 0.03) << kStatistical;
}

TEST_P(Habits, AFiberGetsNoFramesOfAnotherStack) {
  const Folded fiber = Record("fiber").folded.With("OnFiber");
  EXPECT_GT(fiber.Seconds(), 0.2) << kStatistical;
  for (const FoldedStack& stack : fiber.stacks) {
    const auto body = std::ranges::find(stack.frames, "OnFiber");
    const Words callers(stack.frames.begin(), body);
    // The C library's trampoline, marked as cut unless that is known to be a root.
    EXPECT_LE(callers.size() - stack.Count("[truncated]"), 1U) << fiber.Heaviest();
  }
}

TEST_P(Habits, JunkInTheFrameRegisterInventsNoFrame) {
  const Folded folded = Record("junk").folded.With("UnderJunk");
  EXPECT_GT(folded.Seconds(), 0.2) << kStatistical;
  for (const FoldedStack& stack : folded.stacks) {
    EXPECT_EQ(stack.frames[0], "_start");
    EXPECT_TRUE(stack.HasCalls({"main", "Junk", "UnderJunk"})) << folded.Heaviest();
  }
}

TEST_P(Habits, ALibraryInThePlaceOfAnotherHasItsOwnNames) {
  REQUIRE_ROOT();  // to open a library that is deleted
  const TempDir dir;
  CopyFile(Program("InFirst"), dir / "first");
  CopyFile(Program("InSecond"), dir / "second");
  const Recorded run({Program("habits"), "plugins"}, {"--backend", GetParam()},
                     {.folder = dir.path()});
  ASSERT_EQ(Printed(run.outcome.out, "./first"), Printed(run.outcome.out, "./second"));
  EXPECT_GT(run.folded.With("UseFirst").With("InFirst").Seconds(), 0.2)
      << kStatistical << run.folded.Heaviest();
  EXPECT_GT(run.folded.With("UseSecond").With("InSecond").Seconds(), 0.2)
      << kStatistical << run.folded.Heaviest();
  EXPECT_EQ(run.folded.With("UseFirst").Share("InSecond"), 0);
  EXPECT_EQ(run.folded.With("UseSecond").Share("InFirst"), 0);
}

}  // namespace
}  // namespace isoprof::test
