// What one recording a side can tell, and what it cannot.
#include "tests/unit/report/diff_fixture.h"

namespace isoprof {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

TEST_F(DiffTest, AFunctionThatGot20PercentSlowerComesFirst) {
  Compare({{"big", 9000}, {"parse", 5000}, {"lex", 4000}, {"rare", 2}},
          {{"big", 9100}, {"parse", 6000}, {"lex", 3950}, {"rare", 9}});
  EXPECT_THAT(Flagged(diff_.functions), ElementsAre("parse slower"));
  EXPECT_EQ(diff_.functions[0].label, "parse");
  EXPECT_EQ(diff_.whole.judgement.verdict, Verdict::kNoise);
  EXPECT_NEAR(diff_.confirmed_change, 1000.0 / 18002, 0.005);
}

TEST_F(DiffTest, TheOnlyHotFunctionIsNotTakenForTheMachine) {
  Compare({{"hot", 1000}, {"a", 21}, {"b", 25}}, {{"hot", 1200}, {"a", 30}, {"b", 33}});
  EXPECT_THAT(Flagged(diff_.functions), ElementsAre("hot slower"));
  EXPECT_EQ(diff_.whole.judgement.verdict, Verdict::kSlower);
}

TEST_F(DiffTest, ACauseNeverGivesTheWholeTheWrongSign) {
  request_.fail_above = 0.05;
  Compare(Joined({Many(12, 80), {{"hash", 300}}}), Many(12, 115));
  EXPECT_EQ(diff_.confirmed_change, 0);
  EXPECT_GT(diff_.most_change, 0.1);
  EXPECT_FALSE(Compared().result.is_conclusive);
}

TEST_F(DiffTest, TheIntervalOfACauseHoldsTheChangeThatWasSeen) {
  Compare(Joined({Many(12, 80), {{"pack", 300}}}), Joined({Many(12, 95), {{"pack", 760}}}));
  EXPECT_THAT(Causes(), ElementsAre("pack"));
  EXPECT_GE(diff_.most_change, 640.0 / 1260 - 1e-9);
}

TEST_F(DiffTest, LoopsThatSlowDownTogetherUnderLoadAreNoise) {
  after_.info.load_percent = 90;
  Compare({{"a", 658}, {"b", 211}, {"start", 145}}, {{"a", 911}, {"b", 320}, {"start", 170}});
  EXPECT_THAT(Flagged(diff_.functions), IsEmpty());
  EXPECT_EQ(diff_.confirmed_change, 0);
  EXPECT_THAT(diff_.warnings, ElementsAre(HasSubstr("90% of the spare CPUs")));
}

TEST_F(DiffTest, LoadDoesNotHideAChangeBesideCodeThatStoodStill) {
  after_.info.load_percent = 90;
  Compare({{"a", 6000}, {"b", 4000}}, {{"a", 7200}, {"b", 4020}});
  EXPECT_THAT(Causes(), ElementsAre("a"));
  EXPECT_NEAR(diff_.confirmed_change, 0.12, 0.01);
}

TEST_F(DiffTest, ASlowMachineFlagsNothingAndHidesNothing) {
  Times after = Many(12, 2500);
  after["f3"] = 5000;
  after["f4"] = 2000;
  Compare(Many(12, 2000), after);
  EXPECT_THAT(Flagged(diff_.functions), ElementsAre("f3 slower"));
  EXPECT_EQ(diff_.whole.judgement.verdict, Verdict::kNoise);
}

TEST_F(DiffTest, TwiceTheWorkIsNoDrift) {
  Compare(Many(30, 200), Many(30, 400));
  EXPECT_EQ(diff_.whole.judgement.verdict, Verdict::kSlower);
  EXPECT_DOUBLE_EQ(diff_.confirmed_change, 1);
}

TEST_F(DiffTest, AQuietMachineMayAskForLessDrift) {
  EXPECT_THAT(Flagged(Compare({{"hot", 5000}}, {{"hot", 5300}}).functions), IsEmpty());
  request_.drift = 0;
  EXPECT_THAT(Flagged(Compare().functions), ElementsAre("hot slower"));
}

TEST_F(DiffTest, ManySmallFunctionsThatBecomeOneCostNothing) {
  Times small{{"same", 200}};
  for (int i = 0; i < 200; ++i) small["small" + std::to_string(i)] = 5;
  Compare(small, {{"same", 200}, {"merged", 950}});
  EXPECT_THAT(Flagged(diff_.functions), ElementsAre("merged slower"));
  EXPECT_EQ(diff_.confirmed_change, 0);
}

TEST_F(DiffTest, ARenamedFunctionCostsNothing) {
  Compare({{"old", 500}, {"same", 500}}, {{"new", 500}, {"same", 500}});
  EXPECT_THAT(Flagged(diff_.functions), ElementsAre("new slower", "old faster"));
  EXPECT_EQ(diff_.confirmed_change, 0);
}

TEST_F(DiffTest, RatesMayDiffer) {
  before_.info.rate_hz = 100;
  after_.info.rate_hz = 4000;
  Compare({{"a", 3000}, {"b", 30}, {"c", 1000}}, {{"a", 3000}, {"b", 75}, {"c", 2000}});
  EXPECT_THAT(Flagged(diff_.functions), ElementsAre("c slower"));
  EXPECT_EQ(diff_.functions[0].after.self, 2 * diff_.functions[0].before.self);
}

TEST_F(DiffTest, LostSamplesCountInTheWholeRun) {
  after_.AddLoss({1, 500, 500'000'000});
  EXPECT_EQ(Compare({{"a", 1000}}, {{"a", 500}}).whole.judgement.excess, 0);
  EXPECT_THAT(diff_.warnings, ElementsAre(HasSubstr("AFTER lost 50.0%")));
}

TEST_F(DiffTest, NoiseDoesNotGrowWithTheChange) {
  const auto margin_at = [&](int slower_ms) {
    after_runs_.clear();
    AddRun(after_runs_, Joined({Many(4, slower_ms, "slow"), Many(6, 100)}));
    EXPECT_EQ(CompareSides().whole.judgement.verdict, Verdict::kSlower);
    return diff_.whole.judgement.margin;
  };
  AddRun(before_runs_, Joined({Many(4, 100, "slow"), Many(6, 100)}));
  EXPECT_EQ(margin_at(300), margin_at(1000));
  EXPECT_THAT(Causes(), UnorderedElementsAre("slow0", "slow1", "slow2", "slow3"));
  request_.fail_above = 0.05;
  EXPECT_EQ(Compared().result.gate, Gate::kAboveLimit);
}

TEST_F(DiffTest, AStageWhoseManyCalleesEachGrewALittleIsTheCause) {
  const Times rest = Joined({Many(50, 6, "run;load;r"), Many(50, 6, "run;save;w")});
  Compare(Joined({rest, Many(50, 6, "run;parse;p")}), Joined({rest, Many(50, 12, "run;parse;p")}));
  EXPECT_THAT(Flagged(diff_.functions), IsEmpty());
  ASSERT_THAT(Causes(), ElementsAre("parse"));
  EXPECT_EQ(CauseText(diff_, diff_.causes[0]), "parse: +300 ms of +300 ms");
  EXPECT_NEAR(diff_.confirmed_change, 1.0 / 3, 0.01);
}

TEST_F(DiffTest, ACauseThatExceedsTheWholeIsNotCalledAPartOfIt) {
  Compare({{"parse", 1000}, {"rest", 9000}}, {{"parse", 4000}, {"rest", 8900}});
  ASSERT_THAT(Causes(), ElementsAre("parse"));
  EXPECT_EQ(CauseText(diff_, diff_.causes[0]), "parse: +3.00 s, while the whole has +2.90 s");
}

TEST_F(DiffTest, TheCauseIsTheDeepestCallThatHasTheChange) {
  Compare({{"a;b;c", 100}, {"a;b", 100}, {"a;d", 300}, {"e", 500}},
          {{"a;b;c", 900}, {"a;b", 100}, {"a;d", 300}, {"e", 500}});
  EXPECT_THAT(Causes(), ElementsAre("c"));
}

TEST_F(DiffTest, ALibraryFunctionThatManyCallIsOneCause) {
  Times before;
  Times after;
  for (const auto& [name, ms] : Many(8, 100)) {
    before[name] = after[name] = ms;
    before[name + ";hash"] = 20;
    after[name + ";hash"] = 120;
  }
  Compare(before, after);
  EXPECT_THAT(Causes(), ElementsAre("hash"));
}

TEST_F(DiffTest, AGainIsExplainedToo) {
  Compare({{"parse;lex", 900}, {"save", 500}}, {{"parse;lex", 200}, {"save", 500}});
  EXPECT_THAT(Causes(), ElementsAre("lex"));
  EXPECT_THAT(Compared().result.text, HasSubstr("50.0% faster"));
}

TEST_F(DiffTest, TwoFunctionsThatSwapTheirTimesCostNothing) {
  const Times rest = Many(40, 4);
  Compare(Joined({rest, {{"a", 615}, {"b", 200}}}), Joined({rest, {{"a", 200}, {"b", 600}}}));
  EXPECT_THAT(Flagged(diff_.functions), ElementsAre("b slower", "a faster"));
  EXPECT_EQ(diff_.confirmed_change, 0);
  EXPECT_THAT(Compared().result.text, HasSubstr("time moved"));
}

TEST_F(DiffTest, OnePairThatAgreesCannotTellAndSaysWhatWould) {
  request_.fail_above = 0.05;
  Compare(Many(5, 200), Many(5, 200));
  const Comparison compared = Compared();
  EXPECT_FALSE(compared.result.is_conclusive);
  EXPECT_EQ(compared.result.gate, Gate::kPasses);
  EXPECT_THAT(DiffText(compared, 0), AllOf(HasSubstr("cannot tell"), HasSubstr("isoprof compare"),
                                           HasSubstr("Elapsed"), Not(HasSubstr("no change"))));
  EXPECT_THAT(DiffJson(compared), HasSubstr(R"("conclusive": false)"));
}

TEST_F(DiffTest, ACutRecordingIsNotJudgedAndPassesNoGate) {
  after_.Add([](RecordSink& sink) { sink.OnNote(std::string(kCutNote) + "."); });
  EXPECT_THAT(Flagged(Compare({{"a", 1000}}, {{"a", 300}}).functions), IsEmpty());
  EXPECT_THAT(diff_.warnings, ElementsAre(HasSubstr("new.isoprof is cut off")));
  EXPECT_EQ(Compared().result.gate, Gate::kPasses);
  request_.fail_above = 0.05;
  EXPECT_EQ(Compared().result.gate, Gate::kUntrusted);
}

TEST_F(DiffTest, LossesStopAGateOnlyIfTheyCouldChangeItsVerdict) {
  after_.AddLoss({1, 100, 100'000'000});
  Compare({{"a", 500}, {"b", 500}}, {{"a", 500}, {"b", 400}});
  request_.fail_above = 0.05;
  EXPECT_EQ(Compared().result.gate, Gate::kUntrusted);
  request_.fail_above = 0.5;
  EXPECT_EQ(Compared().result.gate, Gate::kPasses);
  request_.fail_above = 0.05;
  Compare({}, {{"a", 2000}});
  EXPECT_EQ(Compared().result.gate, Gate::kAboveLimit);
}

TEST_F(DiffTest, RefusesModesThatDiffer) {
  Compare({{"a", 10}}, {{"a", 10}});
  after_runs_[0].info.mode = Mode::kWall;
  EXPECT_THAT(CompareRuns(before_runs_, after_runs_).error().message,
              HasSubstr("CPU time in BEFORE with wall time in AFTER"));
}

TEST_F(DiffTest, PrintsTextAndJson) {
  const std::string name = "a\x1b[2J\"\n";
  Compare({{name, 2000}, {"b", 2000}}, {{name, 3000}, {"b", 2000}});
  const std::string text = DiffText(Compared(), 0);
  EXPECT_THAT(text, AllOf(HasSubstr("25.0% slower"), HasSubstr(": +1.00 s of +1.00 s")));
  EXPECT_THAT(text, ::testing::ContainsRegex("slower +2.00 s +3.00 s +.50.0%.*\n noise +2.00 s"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));

  request_.fail_above = 0.25;
  EXPECT_EQ(Compared().result.gate, Gate::kPasses);
  request_.fail_above = 0.24;
  const std::string json = DiffJson(Compared());
  EXPECT_THAT(json, HasSubstr(R"("above_limit": true)"));
  EXPECT_THAT(json, HasSubstr(R"("verdict": "slower", "before_self_s": 2, "after_self_s": 3)"));
  EXPECT_THAT(json, ::testing::ContainsRegex(R"("causes": \[[^]]*"before_total_s": 2, )"));
  EXPECT_THAT(json, Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace isoprof
