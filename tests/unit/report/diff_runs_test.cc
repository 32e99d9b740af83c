// Several runs a side, and when `compare` may stop.
#include <cmath>
#include <random>

#include "cli/arguments/arguments.h"
#include "profile/diff/stopping.h"
#include "tests/unit/report/diff_fixture.h"

namespace isoprof {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Three stages of 200 ms, on a machine whose speed varies from run to run, and less by stage.
class DiffRuns : public DiffTest {
 protected:
  DiffRuns() { AddRun(model_, {{"load", 200}, {"parse", 200}, {"save", 200}}); }

  MeasuredRun Draw(double parse_factor, double machine) {
    MeasuredRun run = model_[0];
    const double speed = std::exp(machine * normal_(random_));
    run.whole_weight = 0;
    for (CallNode& node : run.tree) {
      const double factor = run.functions[node.key].name == "parse" ? parse_factor : 1;
      node.cost.self = std::llround(static_cast<double>(node.cost.self) * factor * speed *
                                    std::exp(machine / 3 * normal_(random_)));
      node.cost.total = node.cost.self;
      run.whole_weight += node.cost.self;
    }
    run.tree[0].cost.total = run.whole_weight;
    return run;
  }

  void DrawSides(size_t runs, double parse_factor, double machine) {
    before_runs_.clear();
    after_runs_.clear();
    while (before_runs_.size() < runs) {
      before_runs_.push_back(Draw(1, machine));
      after_runs_.push_back(Draw(parse_factor, machine));
    }
  }

  // As `compare` does it, with room for 30 pairs. Returns how many it took.
  size_t CompareInTurns(double parse_factor, double machine) {
    constexpr size_t kMost = 30;
    DrawSides(kMost, parse_factor, machine);
    for (size_t runs = 1; runs < kMost; ++runs) {
      if (!IsTimeToLook(runs)) continue;
      diff_ = *CompareRuns(std::span(before_runs_).first(runs), std::span(after_runs_).first(runs),
                           {kDefaultDrift, kFalseAlarmOfLook, true});
      if (IsClear(diff_, std::nullopt)) return runs;
    }
    diff_ = *CompareRuns(before_runs_, after_runs_, {kDefaultDrift, kFalseAlarm, true});
    return kMost;
  }

  std::vector<MeasuredRun> model_;
  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
};

TEST_F(DiffRuns, FindWhatOnePairCannot) {
  DrawSides(1, 1.15, 0.01);
  EXPECT_EQ(CompareSides().confirmed_change, 0);
  DrawSides(8, 1.15, 0.01);
  EXPECT_TRUE(CompareSides().is_noise_measured);
  EXPECT_THAT(Causes(), ElementsAre("parse"));
  EXPECT_NEAR(diff_.confirmed_change, 0.05, 0.015);
}

TEST_F(DiffRuns, CanShowThatALimitHolds) {
  request_.fail_above = 0.05;
  DrawSides(8, 1, 0.01);
  CompareSides();
  EXPECT_TRUE(Compared().result.is_conclusive);
  EXPECT_THAT(result_.text, HasSubstr("not more than 5% slower"));
  DrawSides(8, 1, 0.2);
  CompareSides();
  EXPECT_FALSE(Compared().result.is_conclusive);
}

TEST_F(DiffRuns, FalseAlarmsAreRareOnANoisyMachine) {
  for (const size_t runs : {2, 5, 20}) {
    int alarms = 0;
    for (int trial = 0; trial < 300; ++trial) {
      DrawSides(runs, 1, 0.2);
      alarms += CompareSides().confirmed_change != 0;
    }
    EXPECT_LE(alarms, 6) << runs << " runs a side";
  }
}

TEST_F(DiffRuns, StoppingEarlyAddsNoFalseAlarms) {
  int early = 0;
  int alarms = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const size_t runs = CompareInTurns(1, 0.1);
    alarms += diff_.confirmed_change != 0;
    early += diff_.confirmed_change != 0 && runs < before_runs_.size();
  }
  EXPECT_LE(alarms, 20);
  EXPECT_LE(early, 5);
}

TEST_F(DiffRuns, ASmallChangeIsFoundThroughTheMachinesNoiseAndALargeOneAtOnce) {
  int found = 0;
  for (int trial = 0; trial < 50; ++trial) {
    CompareInTurns(1.15, 0.08);
    found += Causes() == Names{"parse"} && diff_.confirmed_change > 0;
  }
  EXPECT_GE(found, 45);
  EXPECT_LE(CompareInTurns(4, 0.08), 6);
}

TEST(DiffCommandLine, TakesPercentagesAndNamesWhatIsWrong) {
  const auto diff = std::get<DiffArguments>(
      ParseArguments({"diff", "a", "--fail-above", " 2.5 % ", "b", "--drift=0", "--by", "VM-Tag"}));
  EXPECT_THAT(diff.after, ElementsAre("b"));
  EXPECT_EQ(diff.fail_above, 0.025);
  EXPECT_EQ(diff.drift, 0);
  EXPECT_EQ(diff.by, GroupBy::kVmTag);
  const auto refusal = [](const std::vector<std::string>& words) {
    return std::get<Misuse>(ParseArguments(words)).error.message;
  };
  EXPECT_THAT(refusal({"diff", "--before", "a", "b"}), HasSubstr("both --before and --after"));
  EXPECT_THAT(refusal({"compare", "--runs", "0", "a", "b"}), HasSubstr("--runs"));
  EXPECT_THAT(refusal({"report", "a", "--from", "1s", "--to", "2s", "--from", "3s", "--to", "4s"}),
              HasSubstr("--from"));
  EXPECT_THAT(refusal({"diff", "a"}), HasSubstr("needs two recordings"));
  EXPECT_THAT(refusal({"diff", "a", "b", "--fail-above", "0.05"}), HasSubstr("as in 5%"));
  EXPECT_THAT(refusal({"diff", "a", "b", "--by", "line"}), HasSubstr("lines move"));
}

TEST_F(DiffTest, OneSlowerRunStillDoesNotHideALargeChange) {
  for (const int ms : {200, 210}) AddRun(before_runs_, {{"zip", ms}});
  for (const int ms : {600, 1800}) AddRun(after_runs_, {{"zip", ms}});
  EXPECT_EQ(CompareSides().whole.judgement.verdict, Verdict::kSlower);
  EXPECT_GT(diff_.least_change, 0.5);
  EXPECT_THAT(Causes(), testing::ElementsAre("zip"));
}

}  // namespace
}  // namespace isoprof
