// Generated code is named from any runtime's logs, traces are merged, and waits are counted.
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "tests/integration/timeline.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;

struct RecordedJit : Recorded {
  RecordedJit(const std::string& log, const std::string& backend, const TempDir& work)
      : Recorded({Program("jit"), log, Cpu()}, {"--backend", backend}, {.folder = work.path()}) {
    was_left = unlink(("/tmp/perf-" +
                       std::to_string(static_cast<int>(Printed(outcome.out, "pid"))) + ".map")
                          .c_str()) == 0;
  }

  bool was_left = false;
};

void ExpectNamesByTime(const std::string& backend) {
  for (const std::string log : {"map", "jitdump", "late-jitdump", "cut-jitdump"}) {
    SCOPED_TRACE(log);
    const TempDir work;
    const RecordedJit run(log, backend, work);
    EXPECT_EQ(run.folded.With("InFirst").Share("second one"), 0);
    EXPECT_EQ(run.folded.With("InSecond").Share("first one"), 0);
    EXPECT_GT(run.folded.With("first one").With("_start").Seconds(), 0.15)
        << kStatistical << run.folded.Heaviest();
    EXPECT_GT(run.folded.With("second one").With("_start").Seconds(), 0.4)
        << kStatistical << run.folded.Heaviest();
    EXPECT_EQ(run.was_left, log == "map");
    EXPECT_THAT(run.outcome.err, testing::Not(HasSubstr("has no names")));
    if (log == "map") {
      EXPECT_THAT(run.outcome.err,
                  testing::AllOf(HasSubstr("overlap"), HasSubstr("perf_map.bad_lines: 2")));
    } else {
      EXPECT_GT(ReadReport(run.recording, {"--by", "line", "-n0"}).Sum("*script.js:11*").total_s,
                0.4)
          << kStatistical;
    }
  }
}

TEST(CodeLogs, NameEachSampleForItsOwnTime) {
  REQUIRE_BPF();
  ExpectNamesByTime("bpf");
}

TEST(FallbackCodeLogs, NameEachSampleForItsOwnTime) { ExpectNamesByTime("fallback"); }

TEST(CodeLogs, ALinkInThePlaceOfAPerfMapIsNotFollowed) {
  REQUIRE_BPF();
  const TempDir work;
  WriteFile(work / "elsewhere", "");
  const RecordedJit run("link", "bpf", work);
  EXPECT_THAT(ReadFile(work / "elsewhere"), HasSubstr("first one"));
  EXPECT_EQ(run.folded.Share("first one"), 0);
  EXPECT_GT(run.folded.Share("[unknown]"), 0.5) << kStatistical;
  EXPECT_THAT(run.outcome.err, HasSubstr("a perf map is a link"));
}

TEST(CodeLogs, APerfMapMustBeOfTheUserThatTheTargetIsNow) {
  REQUIRE_BPF();
  REQUIRE_ROOT();
  const TempDir work;
  EXPECT_GT(RecordedJit("daemon", "bpf", work).folded.Share("second one"), 0.3) << kStatistical;
  const RecordedJit foreign("foreign", "bpf", work);
  EXPECT_EQ(foreign.folded.Share("second one"), 0);
  EXPECT_THAT(foreign.outcome.err, HasSubstr("a perf map belongs to another user"));
  EXPECT_TRUE(foreign.was_left);
}

using RefusedMap = BothBackends;
ON_BOTH_BACKENDS(RefusedMap);

TEST_P(RefusedMap, IsNotedInTheFilesOfAProcessThatRunsOn) {
  const TempDir work;
  Process record({Isoprof(), "record", "--backend", GetParam(), "--rotate", "1s", "-o", "a.isoprof",
                  "--", Program("jit"), "old", Cpu()},
                 {.folder = work.path()});
  const auto is_noted = [&](const std::string& name) {
    return name.ends_with(".isoprof") &&
           Matches(MustRun({Isoprof(), "report", work / name, "--json"}).out,
                   "*a perf map is older than the process*");
  };
  EXPECT_TRUE(WaitUntil([&] {
    const Words names = work.List();
    return std::any_of(names.begin(), names.end(), is_noted);
  })) << record.err();
  record.Signal(SIGTERM);
  EXPECT_EQ(record.Wait().code, 128 + SIGTERM);
}

TEST(CodeLogs, AreKeptOfAProgramThatMayNotDumpCore) {
  REQUIRE_BPF();
  REQUIRE_ROOT();
  const TempDir work;
  const Recorded run({"setpriv", "--ruid=65534", Program("jit"), "late-jitdump", Cpu()}, {},
                     {.folder = work.path()});
  EXPECT_GT(run.folded.With("first one").Seconds(), 0.15) << kStatistical << run.folded.Heaviest();
}

TEST(CodeLogs, AFifoOrATerabyteInThePlaceOfAPerfMapHoldsNothingUp) {
  REQUIRE_BPF();
  const TempDir work;
  const RecordedJit fifo("fifo", "bpf", work);
  EXPECT_GT(fifo.folded.Share("[unknown]"), 0.5) << kStatistical;
  EXPECT_THAT(fifo.outcome.err, HasSubstr("a perf map is not a regular file"));
  EXPECT_TRUE(fifo.was_left);
  const RecordedJit huge("huge", "bpf", work);
  EXPECT_GT(huge.folded.Share("InSecond"), 0.3) << kStatistical;
  EXPECT_THAT(huge.outcome.err, HasSubstr("was not read"));
}

TEST(MergedTraces, EventsJoinTheirThreadAndFaultsAreSaid) {
  REQUIRE_BPF();
  const TempDir work;
  WriteFile(work / "old.json", R"([{"ph":"I","name":"old","ts":1}])");
  const std::string script = R"(import os, time
start = time.monotonic()
while time.monotonic() < start + 0.1: pass
open("own.json", "w").write('[{"ph":"X","name":"work","pid":%d,"tid":%d,"ts":%f,"dur":100000},{"ph' % (os.getpid(), os.getpid(), start * 1e6)))";
  const Recorded run({"/usr/bin/python3", "-c", script},
                     {"--merge-trace", "own.json", "--merge-trace", "old.json"},
                     {.folder = work.path()});
  const Timeline timeline = ReadTimeline(run.recording);
  ASSERT_EQ(timeline.events.size(), 1);
  EXPECT_EQ(timeline.events[0].name, "work");
  // It has its Python name if it was sampled in Python code.
  EXPECT_THAT(timeline.events[0].thread, testing::AnyOf("python3", "MainThread"));
  EXPECT_EQ(timeline.events[0].end_ns - timeline.events[0].time_ns, 100'000'000);
  for (const char* note : {"own.json is cut off", "no event of old.json"})
    EXPECT_THAT(run.outcome.err, HasSubstr(note));
}

TEST(MergedTraces, OneThatCannotBeReadIsAnErrorEvenWhenQuietAndTheRecordingIsKept) {
  const TempDir work;
  WriteFile(work / "text.json", "no trace");
  for (const std::string name : {"none.json", "text.json"}) {
    const std::string recording = work / name + ".isoprof";
    const Outcome outcome = RunCommand({Isoprof(), "record", "-q", "-o", recording, "--merge-trace",
                                        work / name, "--", Program("recursion"), "3", "0.1"});
    EXPECT_EQ(outcome.code, 125);
    EXPECT_THAT(outcome.err, HasSubstr(name));
    EXPECT_GT(ReadReport(recording).samples, 0);
  }
}

double SecondsIn(const Timeline& timeline, const std::string& function,
                 std::optional<ThreadState> state = {}) {
  double seconds = 0;
  for (const NamedSample& sample : timeline.SamplesIn(function)) {
    if (sample.state == state.value_or(sample.state)) seconds += sample.stack.seconds;
  }
  return seconds;
}

TEST(WallMode, TellsRunningFromBlockedAndFromWaitingForACpu) {
  REQUIRE_BPF();
  const Recorded run({Program("waits"), "all"}, {kFast, "--mode", "wall", "--backend", "bpf"});
  const Timeline timeline = ReadTimeline(run.recording);
  const auto printed = [&](const std::string& key) { return Printed(run.outcome.out, key); };
  ExpectWithin5Percent("blocked", SecondsIn(timeline, "LongSleep", ThreadState::kBlocked), 0.7);
  EXPECT_NEAR(SecondsIn(timeline, "BriefSleeps") / printed("BriefSleeps"), 1, 0.1) << kStatistical;
  ExpectWithin5Percent("running", SecondsIn(timeline, "Crowded", ThreadState::kRunning),
                       printed("main_running") + printed("other_running"));
  ExpectWithin5Percent("waiting", SecondsIn(timeline, "Crowded", ThreadState::kWaitingForCpu),
                       printed("main_waiting") + printed("other_waiting"));
  EXPECT_GT(SecondsIn(timeline, "Forever", ThreadState::kBlocked), 1.3) << kStatistical;
  EXPECT_EQ(run.folded.With("LongSleep").Share("_start"), 1);
  EXPECT_EQ(SecondsIn(timeline, "*bpf_*", ThreadState::kBlocked), 0);
  const Report report = ReadReport(run.recording);
  EXPECT_LE(report.lost, TicksLostToHost(report));
}

TEST(WallMode, CountsThreadsThatNeverWake) {
  REQUIRE_BPF();
  const Process target({Program("waits"), "forever"});
  ASSERT_TRUE(WaitUntil([&] {
    return ReadFile("/proc/" + std::to_string(target.pid()) + "/wchan").find("futex") !=
           std::string::npos;
  }));
  const TempDir dir;
  MustRun({Isoprof(), "record", "--mode", "wall", "--backend", "bpf", "-d", "1200ms", "-o",
           dir / "a.isoprof", "-p", std::to_string(target.pid())});
  const Report report = ReadReport(dir / "a.isoprof", {"-n0"});
  ExpectWithin5Percent("thread", report.Sum("Forever").total_s, report.duration_s);
  ExpectWithin5Percent("main", report.Sum("_start").total_s, report.duration_s);
  EXPECT_EQ(report.truncated, 0);
}

}  // namespace
}  // namespace isoprof::test
