#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "cli/arguments/arguments.h"
#include "cli/commands/diff_command.h"
#include "tests/support/profile_builder.h"

namespace isoprof {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// Milliseconds of own time, by function.
using Times = std::map<std::string, int>;

class DiffTest : public ::testing::Test {
 protected:
  static void AddTime(ProfileBuilder& run, StackId stack, int milliseconds, IsolateId isolate = 0) {
    const int64_t period_ns = 1'000'000'000 / run.info.rate_hz;
    const Sample sample{1, period_ns, stack, run.MainThread(), isolate};
    run.Add([=](RecordSink& sink) {
      for (int64_t ns = 0; ns < milliseconds * int64_t{1'000'000}; ns += period_ns) {
        sink.OnSample(sample);
      }
    });
  }
  static void AddTimes(ProfileBuilder& run, const Times& times, IsolateId isolate = 0) {
    for (const auto& [name, ms] : times) AddTime(run, run.AddStack({"main", name}), ms, isolate);
  }
  static void AddCode(ProfileBuilder& run, Location location, Frame frame, int milliseconds) {
    AddTime(run, run.AddStack(0, run.AddLocation(location, {frame})), milliseconds);
  }

  Result<ProfileDiff> TryCompare() {
    ISOPROF_ASSIGN(before_profile_, Profile::Load(before_));
    ISOPROF_ASSIGN(after_profile_, Profile::Load(after_));
    return CompareProfiles(*before_profile_, *after_profile_,
                           {arguments_.by.value_or(GroupBy::kIsolate), arguments_.drift});
  }
  const ProfileDiff& Compare(const Times& before = {}, const Times& after = {}) {
    AddTimes(before_, before);
    AddTimes(after_, after);
    const Result<ProfileDiff> diff = TryCompare();
    if (!diff.ok()) throw std::runtime_error(diff.error().message);
    return diff_ = *diff;
  }
  Comparison Compared() const { return {arguments_, *before_profile_, *after_profile_, diff_}; }

  static std::vector<std::string> Flagged(const std::vector<DiffRow>& rows) {
    std::vector<std::string> flagged;
    for (const DiffRow& row : rows) {
      if (row.judgement.verdict == Verdict::kNoise) continue;
      flagged.push_back(row.name + " " + std::string(VerdictName(row.judgement.verdict)));
    }
    return flagged;
  }
  static Times Many(int count, int milliseconds) {
    Times times;
    for (int at = 0; at < count; ++at) times["f" + std::to_string(at)] = milliseconds;
    return times;
  }

  ProfileBuilder before_;
  ProfileBuilder after_;
  DiffRequest arguments_{"old.isoprof", "new.isoprof"};
  std::optional<Profile> before_profile_;
  std::optional<Profile> after_profile_;
  ProfileDiff diff_;
};

TEST_F(DiffTest, AFunctionThatGot20PercentSlowerComesFirst) {
  Compare({{"big", 9000}, {"parse", 5000}, {"lex", 4000}, {"rare", 2}},
          {{"big", 9100}, {"parse", 6000}, {"lex", 3950}, {"rare", 9}});
  EXPECT_THAT(Flagged(diff_.functions), ElementsAre("parse slower"));
  EXPECT_EQ(diff_.functions[0].name, "parse");
  EXPECT_EQ(diff_.whole.judgement.verdict, Verdict::kNoise);
  EXPECT_NEAR(diff_.confirmed_change, 1000.0 / 18002, 1e-3);
}

TEST_F(DiffTest, TheOnlyHotFunctionIsNotTakenForTheMachine) {
  Compare({{"hot", 1000}, {"a", 21}, {"b", 25}}, {{"hot", 1200}, {"a", 30}, {"b", 33}});
  EXPECT_THAT(Flagged(diff_.functions), ElementsAre("hot slower"));
  EXPECT_EQ(diff_.whole.judgement.verdict, Verdict::kSlower);
}

TEST_F(DiffTest, ASlowMachineFlagsNothingAndHidesNothing) {
  Times after = Many(12, 2500);
  after["f3"] = 3500;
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
  arguments_.drift = 0;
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

// Unchanged programs of 300 functions, on a machine whose speed varies by 10% and each function's
// by a further 10%.
TEST(DiffNoise, FalseAlarmsAreRare) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, 0.1);
  int alarms = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const double speed = normal(random);
    std::vector<MeasuredPair> rows;
    for (int rank = 1; rank <= 300; ++rank) {
      const auto measure = [&](double factor) {
        const double count = std::poisson_distribution<int>(factor * 1500 / rank)(random);
        return Measured{count, count};
      };
      rows.push_back({measure(1), measure(std::exp(speed + normal(random)))});
    }
    const auto judgements = JudgeRows(rows, EstimateNoise(rows, kDefaultDrift));
    alarms += std::any_of(judgements.begin(), judgements.end(),
                          [](const Judgement& row) { return row.verdict != Verdict::kNoise; });
  }
  EXPECT_LE(alarms, 6);
}

TEST_F(DiffTest, RatesMayDiffer) {
  before_.info.rate_hz = 100;
  after_.info.rate_hz = 4000;
  Compare({{"a", 3000}, {"b", 30}, {"c", 1000}}, {{"a", 3000}, {"b", 75}, {"c", 2000}});
  EXPECT_THAT(Flagged(diff_.functions), ElementsAre("c slower"));
  EXPECT_EQ(diff_.functions[0].after.self_ns, 2 * diff_.functions[0].before.self_ns);
}

TEST_F(DiffTest, FunctionsAreMatchedAcrossBuilds) {
  const auto fill = [](ProfileBuilder& run, const std::string& version, FrameKind tier,
                       uint32_t at) {
    const ModuleId app = run.AddModule("/" + version + "/app-" + version, "a" + version);
    const ModuleId library = run.AddModule("/" + version + "/libz.so." + version, "b" + version);
    const ModuleId libc = run.AddModule("/lib/libc.so.6", "c");
    AddCode(run, {.module = app, .address = at}, {run.String("init")}, 600);
    AddCode(run, {.module = library, .address = at}, {run.String("init")}, 500);
    AddCode(run, {.module = library, .address = at + 1}, {}, 200);
    AddCode(run, {.module = library, .address = at + 2}, {}, 200);
    AddCode(run, {.module = libc, .address = 16}, {}, 300);
    AddCode(run, {.kind = tier}, {run.String("init"), run.String(version + "/a.js"), at, at}, 200);
  };
  fill(before_, "1", FrameKind::kInterpreted, 100);
  fill(after_, "2", FrameKind::kJit, 200);
  std::vector<std::string> rows;
  for (const DiffRow& row : Compare().functions) {
    rows.push_back(row.name + " in " + row.place);
    EXPECT_EQ(row.before.self_ns, row.after.self_ns) << rows.back();
  }
  EXPECT_THAT(rows, ElementsAre("init in app-2", "init in libz.so", "[no symbol] in libz.so",
                                "libc.so.6+0x10 in libc.so", "init in a.js"));
  EXPECT_THAT(diff_.warnings, ElementsAre(HasSubstr("builds of libz.so differ")));
  EXPECT_THAT(diff_.row_of_before, ElementsAre(kNoDiffRow, 0, 1, 2, 2, 3, 4));
}

TEST_F(DiffTest, IsolatesAreMatchedByName) {
  AddTimes(before_, {{"run", 2000}}, before_.AddIsolate("page", 10));
  AddTimes(before_, {{"run", 2000}}, before_.AddIsolate("worker on thread 11", 10));
  AddTimes(after_, {{"run", 2000}}, after_.AddIsolate("worker on thread 21", 20));
  AddTimes(after_, {{"run", 1300}}, after_.AddIsolate("page", 20));
  AddTimes(after_, {{"run", 1300}}, after_.AddIsolate("page", 30));
  EXPECT_THAT(Flagged(Compare().groups), ElementsAre("page slower"));
  EXPECT_EQ(diff_.groups.size(), 2U);
}

TEST_F(DiffTest, KernelTimeIsTheCallersWhenOneBackendCannotSeeIt) {
  after_.info.backend = "fallback";
  AddTime(before_, before_.AddStack({"main", "read", "vfs_read_[k]", "copy_[k]"}), 1000);
  EXPECT_THAT(Flagged(Compare({}, {{"read", 1000}}).functions), IsEmpty());
  EXPECT_THAT(diff_.warnings, ElementsAre(HasSubstr("backends differ")));
}

TEST_F(DiffTest, LostSamplesCountInTheWholeRun) {
  after_.AddLoss({1, 500, 500'000'000});
  EXPECT_EQ(Compare({{"a", 1000}}, {{"a", 500}}).whole.judgement.excess_ns, 0);
  EXPECT_THAT(diff_.warnings, ElementsAre(HasSubstr("AFTER lost 50.0%")));
}

TEST_F(DiffTest, RefusesWhatCannotBeCompared) {
  AddTimes(before_, {{"a", 10}});
  EXPECT_THAT(TryCompare().error().message, HasSubstr("AFTER has no samples"));
  AddTimes(after_, {{"a", 10}});
  after_.info.mode = Mode::kWall;
  EXPECT_THAT(TryCompare().error().message,
              HasSubstr("CPU time in BEFORE with wall time in AFTER"));
}

TEST_F(DiffTest, PrintsTextAndJson) {
  const std::string name = "a\x1b[2J\"\n";
  Compare({{name, 2000}, {"b", 2000}}, {{name, 3000}, {"b", 2000}});
  const std::string text = DiffText(Compared(), 0);
  EXPECT_THAT(text, HasSubstr("25.0% slower, counting only"));
  EXPECT_THAT(text, ::testing::ContainsRegex("slower +2.00 s +3.00 s +.50.0%.*\n noise +2.00 s"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));

  arguments_.fail_above = 0.25;
  EXPECT_FALSE(Compared().Fails());
  arguments_.fail_above = 0.24;
  const std::string json = DiffJson(Compared());
  EXPECT_THAT(json, HasSubstr(R"("above_limit": true)"));
  EXPECT_THAT(json, HasSubstr(R"("verdict": "slower", "before_self_s": 2, "after_self_s": 3)"));
  EXPECT_THAT(json, Not(HasSubstr("\x1b")));
}

TEST(DiffCommandLine, TakesPercentagesAndNamesWhatIsWrong) {
  const auto diff = std::get<DiffArguments>(
      ParseArguments({"diff", "a", "--fail-above", " 2.5 % ", "b", "--drift=0", "--by", "VM-Tag"}));
  EXPECT_EQ(diff.after, "b");
  EXPECT_EQ(diff.fail_above, 0.025);
  EXPECT_EQ(diff.drift, 0);
  EXPECT_EQ(diff.by, GroupBy::kVmTag);
  const auto refusal = [](const std::vector<std::string>& words) {
    return std::get<Misuse>(ParseArguments(words)).error.message;
  };
  EXPECT_THAT(refusal({"diff", "a"}), HasSubstr("needs two recordings"));
  EXPECT_THAT(refusal({"diff", "a", "b", "--fail-above", "0.05"}), HasSubstr("as in 5%"));
  EXPECT_THAT(refusal({"diff", "a", "b", "--by", "line"}), HasSubstr("lines move"));
}

}  // namespace
}  // namespace isoprof
