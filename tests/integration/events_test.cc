// Events other than time: first touches of memory, counters, and a VM's allocations.
#include <gmock/gmock.h>

#include <csignal>

#include "tests/integration/weights.h"

namespace isoprof::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

Recorded Touches(const Words& ways) {
  return Recorded(Words{Program("growth")} + ways, {"--event", "page-faults", "--period", "64KB"});
}

void ExpectMegabytes(const json& report, const std::string& key, const std::string& name,
                     double megabytes, double within = 0.05) {
  EXPECT_NEAR(SumOf(report, key, name) / kMb, megabytes, within * megabytes)
      << kStatistical << key << " of " << name;
}

TEST(PageFaults, ASplitComesOutInBytesAndAgreesWithResidentSize) {
  REQUIRE_BPF();
  const Recorded run = Touches({"split"});
  const json report = ReportJson(run.recording);
  EXPECT_EQ(report["event"], "page-faults");
  EXPECT_EQ(report["unit"], "bytes");
  ExpectMegabytes(report, "total", "Three", 300);
  ExpectMegabytes(report, "total", "One", 100);
  EXPECT_NEAR(report["resident_peak_change"].get<double>() / kMb, 400, 20);
  EXPECT_EQ(report["resident_agrees"], true);
  EXPECT_THAT(report.dump(), Not(HasSubstr("_s\":")));
  EXPECT_THAT(run.outcome.err, Not(HasSubstr("disagree")));
  EXPECT_THAT(MustRun({Isoprof(), "report", run.recording}).out,
              testing::ContainsRegex("[0-9] MB +7[0-9].[0-9]% +Three"));
}

TEST(PageFaults, ADecoyThatChurnsIsNotTakenForGrowth) {
  REQUIRE_BPF();
  const Recorded run = Touches({"churn"});
  const json report = ReportJson(run.recording);
  ExpectMegabytes(report, "total", "Churn", 1000);
  EXPECT_LT(report["resident_peak_change"].get<double>() / kMb, 45);
  EXPECT_EQ(report["resident_agrees"], false);
  EXPECT_THAT(run.outcome.err, HasSubstr("First touches and growth disagree"));
  EXPECT_THAT(MustRun({Isoprof(), "report", run.recording}).out, HasSubstr("disagree"));
}

TEST(PageFaults, FilePagesAreLeftOutAndOthersCountAtTheirSize) {
  REQUIRE_BPF();
  const json report = ReportJson(Touches({"file", "huge", "populate"}).recording);
  EXPECT_LT(SumOf(report, "total", "ReadFile") / kMb, 0.5);
  ExpectMegabytes(report, "total", "WriteCopy", 32, 0.1);
  ExpectMegabytes(report, "total", "Huge", 128);
  ExpectMegabytes(report, "total", "Populate", 64, 0.1);
  // The kernel's frames would be those of the end of the call.
  ExpectMegabytes(report, "self", "*mmap*", 64, 0.1);
}

TEST(PageFaults, PagesThatTheKernelMovesAreNoTouches) {
  REQUIRE_BPF();
  const Recorded run = Touches({"collapse"});
  if (run.outcome.out.find("collapsed 1") == std::string::npos) GTEST_SKIP() << "no huge pages";
  const json report = ReportJson(run.recording);
  EXPECT_LT(SumOf(report, "total", "Collapse") / kMb, 0.5);
  ExpectMegabytes(report, "total", "main", 64, 0.1);
}

TEST(PageFaults, ProcessesThatHaveEndedAreNoLongerResident) {
  REQUIRE_BPF();
  const Recorded run(
      {"sh", "-c", "for i in 1 2 3; do $0 huge; done; /bin/sleep 0.1", Program("growth")},
      {"-e", "page-faults", "-c", "16K"});
  const json report = ReportJson(run.recording);
  ExpectMegabytes(report, "total", "Huge", 3 * 128);
  EXPECT_NEAR(report["resident_peak_change"].get<double>() / kMb, 128, 10) << kStatistical;
  EXPECT_LT(report["resident_change"].get<double>() / kMb, 5) << kStatistical;
}

TEST(PageFaults, ProcessesThatPreemptEachOtherAreCountedWhole) {
  REQUIRE_BPF();
  const Recorded run(
      {"taskset", "1", "sh", "-c", "$0 churn & $0 churn & $0 churn; wait", Program("growth")},
      {"-e", "page-faults"});
  ExpectMegabytes(ReportJson(run.recording), "total", "Churn", 3000, 0.02);
}

TEST(PageFaults, ARunningProcessShowsOnlyWhatItTouchesFromThenOn) {
  REQUIRE_BPF();
  Process target({Program("growth"), "huge", "wait", "split"});
  ASSERT_TRUE(WaitUntil([&] { return target.out() == "waiting\n"; }));
  const TempDir dir;
  const std::string recording = dir / "running.isoprof";
  Process recorder({Isoprof(), "record", "-e", "page-faults", "-o", recording, "-p",
                    std::to_string(target.pid())});
  ASSERT_TRUE(WaitUntil([&] {
    return RunCommand({Isoprof(), "report", recording + ".partial"}).out.find("bpf") !=
           std::string::npos;
  }));
  target.Signal(SIGUSR1);
  EXPECT_EQ(target.Wait().code, 0);
  EXPECT_EQ(recorder.Wait().code, 0);
  const json report = ReportJson(recording);
  ExpectMegabytes(report, "total", "Three", 300);
  EXPECT_EQ(SumOf(report, "total", "Huge"), 0);
  EXPECT_NEAR(report["resident_peak_change"].get<double>() / kMb, 400, 20);
}

TEST(Counters, OneOfTheKernelsCountsItsEvents) {
  REQUIRE_BPF();
  const Recorded run({Program("growth"), "split"}, {"-e", "minor-faults", "-c", "50"});
  const json report = ReportJson(run.recording);
  EXPECT_EQ(report["unit"], "events");
  EXPECT_EQ(SumOf(report, "self", "*"), 50 * report["samples"].get<double>());
  EXPECT_NEAR(SumOf(report, "total", "Three") / SumOf(report, "total", "One"), 3, 0.3)
      << kStatistical;
}

TEST(Counters, OneOfTheHardwareSamplesOrSaysThatThereIsNone) {
  REQUIRE_BPF();
  const TempDir dir;
  const Outcome outcome = RunCommand({Isoprof(), "record", "-e", "Instructions", "-o",
                                      dir / "a.isoprof", "--", Program("growth"), "split"});
  if (outcome.code == 0) {
    EXPECT_GT(SumOf(ReportJson(dir / "a.isoprof"), "total", "Three"), 0);
  } else {
    EXPECT_THAT(outcome.err, HasSubstr("no hardware counter that can sample instructions"));
    EXPECT_THAT(dir.List(), testing::IsEmpty());
  }
}

TEST(Events, MisuseIsRefusedWithItsCause) {
  const TempDir dir;
  for (const auto& [options, cause] :
       {std::pair<Words, std::string>{{"-e", "pagefault"}, "page-faults"},
        {{"-e", "page-faults", "--mode", "wall"}, "wall"},
        {{"-e", "cycles", "-c", "0"}, "--period"},
        {{"-c", "100"}, "--period"}}) {
    const Outcome outcome = RunCommand(Words{Isoprof(), "record"} + options + Words{"--", "true"},
                                       {.folder = dir.path()});
    EXPECT_EQ(outcome.code, 125) << cause;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST(Events, DiffJudgesBytesAndRefusesToMixUnits) {
  REQUIRE_BPF();
  const Recorded before = Touches({"split"});
  const Recorded same = Touches({"split"});
  const Recorded after = Touches({"split", "churn"});
  const auto gate = [&](const Recorded& other) {
    return RunCommand(
        {Isoprof(), "diff", before.recording, other.recording, "--fail-above", "20%"});
  };
  EXPECT_EQ(gate(same).code, 0);
  const Outcome grown = gate(after);
  EXPECT_NE(grown.code, 0);
  EXPECT_THAT(grown.out, testing::ContainsRegex("Churn: [+][0-9]+ MB"));
  EXPECT_THAT(grown.out, Not(HasSubstr("slower")));

  const Recorded timed({Program("growth"), "split"});
  for (const Words& command : {Words{"diff"}, {"report"}, {"export", "-o", timed.dir / "a.html"}}) {
    const Outcome mixed =
        RunCommand(Words{Isoprof()} + command + Words{before.recording, timed.recording});
    EXPECT_EQ(mixed.code, 2) << command[0];
    EXPECT_THAT(mixed.err, HasSubstr("page-faults")) << command[0];
  }
}

TEST(Allocations, SmallAndLargeBlocksAreSampledFairlyAndWhatIsKeptIsLive) {
  const Recorded run({Program("vm"), "allocate"}, {"-e", "allocations", "-c", "32KB"});
  const json report = ReportJson(run.recording, {"--frames", "script"});
  ExpectMegabytes(report, "self", "keeper", 100, 0.08);
  ExpectMegabytes(report, "self", "churner", 300);
  EXPECT_EQ(SumOf(report, "live_self", "keeper"), SumOf(report, "self", "keeper"));
  EXPECT_EQ(SumOf(report, "live_self", "churner"), 0);
  const json live = ReportJson(run.recording, {"--live", "--by", "isolate"});
  ExpectMegabytes(live, "self", "keeper", 100, 0.08);
  EXPECT_EQ(SumOf(live, "self", "churner"), 0);
  EXPECT_GT(run.folded.With("churner").Share([](const FoldedStack& stack) {
    return stack.HasCalls({"Loop*", "script", "churner"});
  }),
            0.99)
      << run.folded.Heaviest();
}

TEST(Allocations, AVmSamplesItsOwn) {
  const Outcome outcome = MustRun({Program("vm_full"), "allocate", "itself"});
  EXPECT_NEAR(Printed(outcome.out, "bytes") / kMb, 400, 20) << kStatistical;
}

TEST(Allocations, AForkedChildHasItsOwnAndNeverItsParents) {
  const Recorded run({Program("vm"), "inherit"}, {"-e", "allocations"});
  const json report = ReportJson(run.recording, {"--by", "process"});
  ASSERT_EQ(report["rows"].size(), 1) << report;
  EXPECT_EQ(report["rows"][0]["pid"], Printed(run.outcome.out, "child"));
  ExpectMegabytes(report, "self", "*", 100, 0.2);
}

TEST(Allocations, AProgramWithoutTheLibraryIsToldWhatToUse) {
  const TempDir dir;
  const Outcome outcome = RunCommand({Isoprof(), "record", "-e", "allocations", "-o",
                                      dir / "a.isoprof", "--", Program("growth"), "populate"});
  EXPECT_THAT(outcome.err, HasSubstr("page-faults"));
}

}  // namespace
}  // namespace isoprof::test
