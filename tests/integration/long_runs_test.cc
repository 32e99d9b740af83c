// --keep-last and --rotate.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "tests/integration/timeline.h"

namespace isoprof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class LongRun : public BothBackends {
 protected:
  Words Record(const Words& rest) const {
    return Words{Isoprof(), "record", "--backend", GetParam(), "-o", dir_ / "run.isoprof"} + rest;
  }

  TempDir dir_;
};

ON_BOTH_BACKENDS(LongRun);

TEST_P(LongRun, SnapshotsHoldTheWindowBeforeARequestAndBeforeACrash) {
  WriteFile(dir_ / "run.0001.folded", "of an earlier run");
  const Outcome outcome = RunCommand(
      Record({"-o", dir_ / "run.folded", "--keep-last", "1s", Program("vm"), "stumble"}));
  EXPECT_EQ(outcome.code, 128 + SIGSEGV) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("31mframe)"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("\033")));
  EXPECT_THAT(outcome.err, HasSubstr("the target's end, with exit code 139"));
  ASSERT_THAT(dir_.List(), ElementsAre("run.0001.folded", "run.0002.folded", "run.0002.isoprof",
                                       "run.0003.folded", "run.0003.isoprof"));
  EXPECT_EQ(ReadFile(dir_ / "run.0001.folded"), "of an earlier run");

  for (const auto& [name, function] :
       {std::pair("run.0002", "SlowFrame"), {"run.0003", "LastWords"}}) {
    const std::string path = dir_ / name;
    EXPECT_NEAR(ReadReport(path + ".isoprof").duration_s, 1, 1e-6);
    const Folded folded = ReadFolded(path + ".folded");
    EXPECT_GT(folded.Share(function), 0.5) << kStatistical << folded.Heaviest();
    EXPECT_EQ(folded.Share("Early"), 0);
    const Timeline timeline = ReadTimeline(path + ".isoprof");
    EXPECT_THAT(Distinct(timeline.SamplesIn(function), &Placed::isolate), ElementsAre("page"));
    const std::vector<NamedEvent> spans = timeline.Events("whole life");
    ASSERT_EQ(spans.size(), 1U);
    EXPECT_TRUE(spans[0].unfinished);
    EXPECT_EQ(spans[0].time_ns, timeline.start_ns);
  }
}

TEST_P(LongRun, SignalWritesASnapshotAndTheRunGoesOn) {
  Process recorder(Record({"--keep-last", "30s", Program("vm"), "storm", "600"}));
  ASSERT_TRUE(WaitUntil([&] { return recorder.out().find("uid") != std::string::npos; }));
  const auto vm = static_cast<pid_t>(Printed(recorder.out(), "pid"));
  uint64_t samples = 0;
  for (const char* name : {"run.0001.isoprof", "run.0002.isoprof"}) {
    WaitForCpu(vm, 0.3);
    recorder.Signal(SIGUSR1);
    ASSERT_TRUE(WaitUntil([&] { return Exists(dir_ / name); })) << recorder.err();
    const Report report = ReadReport(dir_ / name);
    EXPECT_GT(report.samples, std::exchange(samples, report.samples));
    EXPECT_GT(report.Sum("Runtime").total_s, 0);
  }
  recorder.Signal(SIGTERM);
  const Outcome outcome = recorder.Wait();
  EXPECT_EQ(outcome.code, 128 + SIGTERM) << outcome.err;
  EXPECT_THAT(dir_.List(), ElementsAre("run.0001.isoprof", "run.0002.isoprof", "run.0003.isoprof"));
}

TEST_P(LongRun, RotationHasNoGapAndNothingTwice) {
  const Outcome outcome =
      MustRun(Record({"--rotate", "300ms", kFast, Program("vm"), "storm", "2"}));
  const Words files = dir_.List();
  ASSERT_GE(files.size(), 3U);
  std::set<std::pair<std::string, int64_t>> samples;
  std::multiset<std::string> gusts;
  double sampled_s = 0;
  int in_generated_code = 0;
  int64_t storm_until_ns = 0;
  for (const std::string& file : files) {
    const Timeline timeline = ReadTimeline(dir_ / file);
    for (const NamedSample& sample : timeline.samples) {
      EXPECT_TRUE(samples.emplace(sample.thread, sample.time_ns).second);
      sampled_s += sample.stack.seconds;
      EXPECT_FALSE(sample.stack.Has("vm_program+0x*")) << file;
      if (sample.stack.Has("Runtime")) {
        ++in_generated_code;
        EXPECT_TRUE(sample.stack.HasCalls({"CallAdded", sample.isolate, "Runtime"}))
            << file << ", " << sample.isolate << ": "
            << testing::PrintToString(sample.stack.frames);
      }
    }
    for (const NamedEvent& event : timeline.Events("gust")) gusts.insert(event.arguments.at("n"));
    for (const NamedEvent& part : timeline.Events("storm")) {
      if (storm_until_ns != 0) {
        EXPECT_EQ(part.time_ns, storm_until_ns) << file;
      }
      storm_until_ns = part.end_ns;
    }
  }
  EXPECT_NE(storm_until_ns, 0);
  EXPECT_EQ(gusts.size(), Printed(outcome.out, "gusts"));
  EXPECT_EQ(std::set(gusts.begin(), gusts.end()).size(), gusts.size());
  EXPECT_GT(in_generated_code, 0);

  // Read together, they are one run, in which the storm is one span again.
  Words others;
  for (const std::string& file : files) others.push_back(dir_ / file);
  EXPECT_EQ(ReadReport(others.back(), others).samples, samples.size());
  MustRun(Words{Isoprof(), "export", "-o", dir_ / "all.isoprof"} + others);
  const std::vector<NamedEvent> storms = ReadTimeline(dir_ / "all.isoprof").Events("storm");
  ASSERT_EQ(storms.size(), 1U);
  EXPECT_EQ(storms[0].end_ns, storm_until_ns);
  EXPECT_THAT(RunCommand({Isoprof(), "report", dir_ / "all.isoprof", others[1]}).err,
              HasSubstr("would count twice"));
  // The fallback does not see the first and last moments of a brief thread.
  if (GetParam() == "bpf") ExpectWithin5Percent("all", sampled_s, Printed(outcome.out, "cpu"));
}

TEST_P(LongRun, EachPieceHasTheWaitsOfItsOwnTime) {
  MustRun(Record({"--mode", "wall", "--rotate", "700ms", "sleep", "2"}));
  MustRun(Record({"--mode", "wall", "--keep-last", "700ms", "sleep", "2"}));
  const Words files = dir_.List();
  for (const std::string& file : {files.at(1), files.back()}) {
    const Report report = ReadReport(dir_ / file);
    EXPECT_NEAR(report.Sum("*").self_s, report.duration_s, 0.15) << kStatistical << file;
  }
}

TEST_P(LongRun, RotationOutlivesItsFolderAndKeepsClearOfOtherRuns) {
  const std::string folder = dir_ / "out";
  std::filesystem::create_directory(folder);
  WriteFile(folder + "/a.0007.isoprof.partial", "of another run");
  Process recorder({Isoprof(), "record", "--backend", GetParam(), "--rotate", "100ms", "-o",
                    folder + "/a.isoprof", "sleep", "600"});
  ASSERT_TRUE(WaitUntil([&] { return Exists(folder + "/a.0008.isoprof"); })) << recorder.err();
  EXPECT_FALSE(Exists(folder + "/a.0001.isoprof"));
  std::filesystem::rename(folder, dir_ / "moved");
  ASSERT_TRUE(WaitUntil([&] { return recorder.err().find("goes on") != std::string::npos; }));
  std::filesystem::create_directory(folder);
  EXPECT_TRUE(WaitUntil([&] { return !std::filesystem::is_empty(folder); }));
  recorder.Signal(SIGTERM);
  EXPECT_EQ(recorder.Wait().code, 125);
}

TEST(LongRunMisuse, IsRefusedBeforeAnythingStarts) {
  const TempDir dir;
  const auto refusal = [&](const Words& options) {
    const Outcome outcome = RunCommand(Words{Isoprof(), "record"} + options + Words{"touch", "ran"},
                                       {.folder = dir.path()});
    EXPECT_EQ(outcome.code, 125);
    return outcome.err;
  };
  EXPECT_THAT(refusal({"--keep-last", "1s", "--rotate", "1s"}), HasSubstr("Give one of them"));
  EXPECT_THAT(refusal({"--rotate", "1ms"}), HasSubstr("out of range"));
  EXPECT_THAT(refusal({"--keep-last", "30"}), HasSubstr("a number and a unit"));
  EXPECT_THAT(refusal({"--rotate", "1s", "-o", "name"}), HasSubstr("extension"));
  EXPECT_THAT(refusal({"--keep-last", "1s", "-o", "no/such.isoprof"}), HasSubstr("no/such"));
  EXPECT_THAT(dir.List(), IsEmpty());
}

}  // namespace
}  // namespace isoprof::test
