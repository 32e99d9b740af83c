// In wall mode, a wait leads to the code that ended it.
#include <gmock/gmock.h>

#include "tests/integration/weights.h"

namespace isoprof::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

TEST(Wakers, AMutexLeadsToItsHoldersAndATimerToNoThread) {
  REQUIRE_BPF();
  const Recorded run({Program("contend"), "60"}, {"--mode", "wall"});
  const double long_share = ShareOfWaker(run.recording, "WantLock", "long", "HoldLong");
  const double short_share = ShareOfWaker(run.recording, "WantLock", "short", "HoldShort");
  std::cout << "share with the right waker: " << long_share + short_share << "\n";
  EXPECT_GT(long_share + short_share, 0.99) << kStatistical;
  EXPECT_NEAR(long_share, 0.75, 0.08) << kStatistical;

  const json naps = ReportJson(run.recording, {"--by", "waker", "--focus", "Nap"});
  EXPECT_GT(SumOf(naps, "self_s", "[interrupt]"), 0.97 * SumOf(naps, "self_s", "*"))
      << kStatistical << naps;
  for (const json& row : naps["rows"]) EXPECT_FALSE(row.contains("tid")) << row;

  const Words report = {Isoprof(), "report", run.recording, "--by", "waker", "--focus", "WantLock"};
  EXPECT_THAT(MustRun(report).out, testing::ContainsRegex("WantLock .* < HoldLong.* long \\("));
  EXPECT_THAT(MustRun(report + Words{"--tree"}).out, HasSubstr("HoldShort"));
}

TEST(Wakers, OneThatIsNoTargetIsNamedAndItsStackIsNotRead) {
  REQUIRE_BPF();
  const TempDir dir;
  const std::string recording = dir / "a.isoprof";
  // The writer goes on until the recording has had time to begin.
  const std::string script =
      "(until [ -e \"$1.partial\" ]; do sleep 0.05; done; for i in $(seq 30); do sleep 0.05; "
      "echo; done) | \"$0\" record --mode wall -o \"$1\" -- \"$2\" 0";
  MustRun({"sh", "-c", script, Isoprof(), recording, Program("contend")});
  const json report = ReportJson(recording, {"--by", "waker", "--focus", "ReadInput"});
  EXPECT_GT(SumOf(report, "self_s", "sh"), 0.9 * SumOf(report, "self_s", "*")) << report;
  for (const json& row : report["rows"]) EXPECT_FALSE(row.contains("stack")) << row;
}

TEST(Wakers, WithoutThemEveryWaitIsUnknownAndCpuModeSaysWhatToDo) {
  REQUIRE_BPF();
  const Recorded run({Program("contend"), "5"}, {"--mode", "wall", "--no-wakers"});
  const json report = ReportJson(run.recording, {"--by", "waker"});
  EXPECT_GT(SumOf(report, "self_s", "*"), 0.1);
  EXPECT_EQ(SumOf(report, "self_s", "[unknown]"), SumOf(report, "self_s", "*"));
  const Recorded cpu({Program("contend"), "1"});
  EXPECT_THAT(RunCommand({Isoprof(), "report", cpu.recording, "--by", "waker"}).err,
              HasSubstr("--mode wall"));
}

}  // namespace
}  // namespace isoprof::test
