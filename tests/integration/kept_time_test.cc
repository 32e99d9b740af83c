// Time is kept or counted, however many threads there are and however long a capture takes.
#include <algorithm>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

constexpr uint64_t kMostRecorderBytes = 150'000'000;

size_t ThreadsWithAtLeast(const std::string& recording, double seconds) {
  const std::vector<ReportRow> rows = ReadReport(recording, {"--by", "thread", "-n", "0"}).rows;
  return std::count_if(rows.begin(), rows.end(),
                       [&](const ReportRow& row) { return row.total_s >= seconds; });
}

// Each thread may leave less than a period unpaid in each of its two ways of waiting.
TEST(ManySleepers, ThatWakeAtOnceKeepTheirTime) {
  REQUIRE_BPF();
  const Recorded run({Program("sleepers"), "wake", "5000", "1.2"}, {"--mode", "wall", "-F", "100"});
  EXPECT_EQ(ReadReport(run.recording).lost, 0) << "the ring holds one such burst";
  EXPECT_EQ(ThreadsWithAtLeast(run.recording, 1.17), 5001) << kStatistical;
}

TEST(ManySleepers, ThatOutlastTheRecordingHaveAllOfItUnderWholeStacks) {
  REQUIRE_BPF();
  const Process target({Program("sleepers"), "stay", "5000", "100"});
  ASSERT_TRUE(WaitUntil([&] { return !target.out().empty(); }));
  const TempDir dir;
  const Outcome outcome =
      MustRun({Isoprof(), "record", "--mode", "wall", "-d", "1s", "--buffer-size", "2M", "-o",
               dir / "out.isoprof", "-p", std::to_string(target.pid())});
  const Report report = ReadReport(dir / "out.isoprof");
  EXPECT_EQ(report.lost, 0);
  EXPECT_EQ(report.samples, report.taken);
  EXPECT_EQ(report.truncated, 0);
  EXPECT_LE(report.Sum("Sleeper").total_s, 5000 * (report.duration_s + 0.01));
  EXPECT_EQ(ThreadsWithAtLeast(dir / "out.isoprof", 0.5), 5001);
  ExpectWithin5Percent("each", report.Sum("Sleeper").total_s / 5000, report.duration_s);
  if (kSanitized) return;  // Much of the memory would be the sanitizer's.
  EXPECT_LT(outcome.peak_bytes, kMostRecorderBytes);
}

TEST(ManySleepers, ThatWakeToWorkHaveTheirCpuTimeUnderTheFallback) {
  const Recorded run({Program("sleepers"), "work", "2000", "1"}, {"--backend", "fallback"});
  for (const char* name : {"FirstToWake", "SecondToWake"})
    ExpectWithin5Percent(name, run.folded.With(name).Seconds(), Printed(run.outcome.out, name));
}

TEST(SkippedTicks, GoToTheCodeThatRanThen) {
  REQUIRE_BPF();
  // Up to one copy's time falls on the wrong side of each turn's end, so the turns are long
  // beside it. The buffer rides out a recorder that is kept from its CPU.
  const Recorded run({Program("skew"), "125", "0.005"}, {"-F", "20000", "--buffer-size", "128M"});
  for (const char* name : {"Shallow", "Deep"})
    ExpectWithin5Percent(name, run.folded.With(name).Seconds(), Printed(run.outcome.out, name));
}

TEST(ManyProcesses, ThatStartTogetherUnderTheFallbackFitIn1024Descriptors) {
  const TempDir dir;
  // The lock holds every process until the last has started.
  const std::string script =
      "exec 3>lock; flock 3; for i in $(seq 500); do flock -s lock true 3>&- & done; sleep 1; "
      "flock -u 3; wait";
  const Outcome outcome =
      MustRun({"prlimit", "--nofile=1024", Isoprof(), "record", "--backend", "fallback", "-F", "20",
               "-o", "out.isoprof", "--", "sh", "-c", script + "; " + Program("split") + " 0.5"},
              {.folder = dir.path()});
  EXPECT_FALSE(Matches(outcome.err, "*ulimit*") || Matches(outcome.err, "*open files*"))
      << outcome.err;
  EXPECT_GT(ReadReport(dir / "out.isoprof").Sum("HotThree").total_s, 0);
}

TEST(NoRoomForARegion, IsSaidWithItsCure) {
  const TempDir dir;
  const Outcome outcome =
      RunCommand({Isoprof(), "record", "--backend", "fallback", "-o", dir / "out.isoprof", "--",
                  "prlimit", "--as=500000000", Program("split"), "0.5"});
  EXPECT_TRUE(Matches(outcome.err, "*no samples of process*memory*ulimit -v*")) << outcome.err;
  EXPECT_FALSE(Matches(outcome.err, "*setuid*")) << outcome.err;
}

}  // namespace
}  // namespace isoprof::test
