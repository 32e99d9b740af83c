// Runs during which the CPU was slow for a while.
#include "tests/unit/report/diff_fixture.h"

namespace isoprof {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class DiffPace : public DiffTest {
 protected:
  static constexpr uint8_t kUsual = 66;
  static constexpr uint8_t kSlow = kUsual + 6;  // at which a program takes 1.9 times as long

  struct Stage {
    const char* name;
    int milliseconds;
    uint8_t pace = kUsual;
  };

  static MeasuredRun RunOf(std::initializer_list<Stage> stages) {
    ProfileBuilder run;
    for (const Stage& stage : stages) {
      for (int at = 0; at < stage.milliseconds; ++at)
        run.AddSample({"main", stage.name}, 1'000'000).pace = stage.pace;
    }
    return Measure(run, "run.isoprof");
  }

  const ProfileDiff& CompareWith(std::initializer_list<Stage> after) {
    before_runs_ = {RunOf({{"load", 400}, {"parse", 200}})};
    after_runs_ = {RunOf(after)};
    return CompareSides();
  }
};

TEST_F(DiffPace, ASlowCoreIsNoChangeOfOnePair) {
  EXPECT_EQ(CompareWith({{"load", 400}, {"parse", 380, kSlow}}).confirmed_change, 0);
  EXPECT_THAT(diff_.warnings, ElementsAre(HasSubstr("The CPU ran slower")));
  EXPECT_THAT(Flagged(diff_.functions), IsEmpty());
  EXPECT_LE(diff_.least_change, 0);
  EXPECT_EQ(diff_.whole.after.self, 780'000'000);
  EXPECT_EQ(CompareWith({{"load", 760, kSlow}, {"parse", 380, kSlow}}).confirmed_change, 0);
}

TEST_F(DiffPace, AChangeBeyondItIsStillFound) {
  EXPECT_GT(CompareWith({{"load", 400}, {"parse", 380}}).confirmed_change, 0.2);
  EXPECT_GT(CompareWith({{"load", 400}, {"parse", 760, kSlow}}).confirmed_change, 0.2);
  EXPECT_THAT(Causes(), ElementsAre("parse"));
}

TEST_F(DiffPace, AProgramThatItDoesNotSlowIsNotCalledFaster) {
  EXPECT_EQ(CompareWith({{"load", 400}, {"parse", 200, kSlow}}).confirmed_change, 0);
}

TEST_F(DiffPace, SeveralRunsAreJudgedAtTheUsualSpeedIfTheyAgreeThere) {
  const auto add_runs = [&](std::vector<MeasuredRun>& side, int parse_ms, double slowdown) {
    side.clear();
    for (int run = 0; run < 6; ++run) {
      const Stage load = run % 2 ? Stage{"load", static_cast<int>(400 * slowdown), kSlow}
                                 : Stage{"load", 400 + run};
      side.push_back(RunOf({load, {"parse", parse_ms}}));
    }
  };
  for (const double slowdown : {1.9, 1.0}) {
    add_runs(before_runs_, 200, slowdown);
    add_runs(after_runs_, 280, slowdown);
    EXPECT_NEAR(CompareSides().confirmed_change, 0.133, 0.01);
    EXPECT_NEAR(static_cast<double>(diff_.whole.before.self), 600e6, 5e6);
    EXPECT_NEAR(static_cast<double>(diff_.groups.at(0).before.self), 600e6, 5e6);
    EXPECT_EQ(diff_.warnings.size(), slowdown > 1);
  }
}

}  // namespace
}  // namespace isoprof
