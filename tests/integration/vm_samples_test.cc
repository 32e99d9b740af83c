// A VM that is recorded from outside gets its samples in the right isolate, tag, span and frame.
#include <gmock/gmock.h>
#include <pwd.h>

#include <algorithm>

#include "tests/integration/timeline.h"

namespace isoprof::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int kRounds = 12;

Words Hop(const std::string& program, int rounds) {
  return {program, "hop", std::to_string(rounds)};
}

void ExpectTrueHops(const std::string& recording, const std::string& printed) {
  const Report report = ReadReport(recording, {"--by", "isolate"});
  ExpectWithin5Percent("alpha", report.Sum("alpha").self_s, Printed(printed, "alpha"));
  ExpectWithin5Percent("beta", report.Sum("beta").self_s, Printed(printed, "beta"));
  // The program aims at 3:1, but a stall of the host lengthens the turn in which it falls.
  const double true_ratio = Printed(printed, "alpha") / Printed(printed, "beta");
  const double sampled_ratio = report.Sum("alpha").self_s / report.Sum("beta").self_s;
  EXPECT_NEAR(sampled_ratio, true_ratio, 0.05 * true_ratio) << kStatistical;

  const Timeline timeline = ReadTimeline(recording);
  EXPECT_THAT(timeline.tallies, IsEmpty());
  const std::vector<NamedEvent> turns = timeline.Events("turn");
  EXPECT_EQ(turns.size(), 2 * kRounds);
  EXPECT_EQ(timeline.Events("collect").size(), kRounds);
  const auto is_in = [](const NamedSample& sample, const std::vector<NamedEvent>& spans) {
    return std::any_of(spans.begin(), spans.end(), [&](const NamedEvent& span) {
      return span.thread == sample.thread && span.isolate == sample.isolate &&
             span.time_ns <= sample.time_ns && sample.time_ns <= span.end_ns;
    });
  };
  const std::vector<NamedEvent> collections = timeline.Events("collect");
  for (const auto& [function, isolate] : {std::pair("InAlpha", "alpha"), {"InBeta", "beta"}}) {
    const std::vector<NamedSample> samples = timeline.SamplesIn(function);
    EXPECT_THAT(Distinct(samples, &Placed::isolate), ElementsAre(isolate));
    EXPECT_THAT(Distinct(samples, &Placed::thread), ElementsAre("left", "right"));
    for (const NamedSample& sample : samples) {
      ASSERT_TRUE(is_in(sample, turns)) << function << " at " << sample.time_ns;
      ASSERT_EQ(is_in(sample, collections), sample.vm_tag == "GC") << sample.time_ns;
    }
  }
}

TEST(VmSamples, IsolatesThatHopGetTheirOwnTimeAsNobody) {
  REQUIRE_BPF();
  REQUIRE_ROOT();
  const Recorded run(Hop(Staged(Program("vm")), kRounds), {kFast}, UnderSudo());
  EXPECT_EQ(Printed(run.outcome.out, "uid"), getpwnam("nobody")->pw_uid);
  ExpectTrueHops(run.recording, run.outcome.out);
  EXPECT_THAT(Distinct(ReadTimeline(run.recording).SamplesIn("Unregistered"), &Placed::isolate),
              ElementsAre(""));
  EXPECT_THAT(run.outcome.err, HasSubstr("36 events, 2 isolates"));
}

TEST(VmSamples, VmWithItsOwnPidsAndClockIsRecordedAlike) {
  REQUIRE_BPF();
  REQUIRE_NAMESPACES();
  const Recorded run(
      Words{"unshare", "--pid", "--mount-proc", "--time", "--monotonic=100000", "--fork"} +
          Hop(Program("vm"), kRounds),
      {kFast});
  EXPECT_EQ(Printed(run.outcome.out, "pid"), 1);
  ExpectTrueHops(run.recording, run.outcome.out);
  EXPECT_EQ(Distinct(ReadTimeline(run.recording).events, &Placed::pid).count(1), 0);
}

using TwoRecorders = BothBackends;
ON_BOTH_BACKENDS(TwoRecorders);

TEST_P(TwoRecorders, InsideAndOutsideEachHaveEverything) {
  const TempDir dir;
  const Recorded run(Hop(Program("vm_full"), kRounds), {kFast, "--backend", GetParam()},
                     {.env = {{"ISOPROF_OUTPUT", dir / "inside.isoprof"},
                              {"ISOPROF_BACKEND", GetParam()},
                              {"ISOPROF_RATE", "4000"}}});
  ExpectTrueHops(run.recording, run.outcome.out);
  ExpectTrueHops(dir / "inside.isoprof", run.outcome.out);
}

TEST(VmSamples, RegisteredOnlyLeavesOtherThreadsOut) {
  REQUIRE_BPF();
  const Recorded run(Hop(Program("vm"), 2), {"--registered-only"});
  EXPECT_THAT(Distinct(ReadTimeline(run.recording).samples, &Placed::thread),
              ElementsAre("left", "right"));

  const Recorded no_vm({Program("split"), "0.05"}, {"--registered-only"});
  EXPECT_EQ(no_vm.folded.Seconds(), 0);
  EXPECT_THAT(no_vm.outcome.err, HasSubstr("Leave out --registered-only"));
}

TEST(VmSamples, ReportGroupsByIsolateAndTagWithIdleTime) {
  REQUIRE_BPF();
  const Recorded run(Hop(Program("vm"), kRounds), {kFast});
  const auto truth = [&](const char* key) { return Printed(run.outcome.out, key); };
  const Report vm_tags = ReadReport(run.recording, {"--by", "vm-tag"});
  ExpectWithin5Percent("GC", vm_tags.Sum("GC").self_s, truth("GC"));
  ExpectWithin5Percent("Compile", vm_tags.Sum("Compile").self_s, truth("beta"));
  ExpectWithin5Percent("Idle", vm_tags.Sum("Idle").self_s,
                       truth("alpha-idle") + truth("beta-idle"));
  const Report user_tags = ReadReport(run.recording, {"--by", "user-tag"});
  ExpectWithin5Percent("checkout", user_tags.Sum("checkout").self_s, truth("checkout"));
  ExpectWithin5Percent("search", user_tags.Sum("search").self_s, truth("beta"));
  const Report isolates = ReadReport(run.recording, {"--by", "isolate"});
  ExpectWithin5Percent("beta's idle time", isolates.Sum("beta").idle_s, truth("beta-idle"));

  EXPECT_EQ(ReadReport(run.recording, {"--by=vm-tag", "--thread=left"}).Sum("Idle").self_s, 0);

  const std::string text = MustRun({Isoprof(), "report", run.recording, "--by", "isolate"}).out;
  EXPECT_THAT(text, ContainsRegex("isolate +running +GC +idle\n.* alpha .* vm-tag GC\n"
                                  ".* user-tag checkout\n.* beta .* \\[no isolate\\].*\nIdle: "));
}

TEST(VmSamples, EveryFilterWorksInReportAndExport) {
  REQUIRE_BPF();
  const Recorded run(Hop(Program("vm"), 4));
  const Timeline timeline = ReadTimeline(run.recording);
  // Returns what was exported.
  const auto check = [&](const Words& filter,
                         const std::function<bool(const NamedSample&)>& wanted) {
    SCOPED_TRACE(testing::PrintToString(filter));
    const size_t count = std::count_if(timeline.samples.begin(), timeline.samples.end(), wanted);
    EXPECT_GT(count, 0);
    EXPECT_LT(count, timeline.samples.size());
    EXPECT_EQ(ReadReport(run.recording, filter).samples, count);
    const TempDir dir;
    MustRun(Words{Isoprof(), "export", run.recording, "-o", dir / "part.isoprof"} + filter);
    const Timeline part = ReadTimeline(dir / "part.isoprof");
    EXPECT_EQ(part.samples.size(), count);
    EXPECT_TRUE(std::all_of(part.samples.begin(), part.samples.end(), wanted));
    return part;
  };
  const Timeline beta = check({"--isolate", " Beta"}, [](auto& s) { return s.isolate == "beta"; });
  EXPECT_THAT(Distinct(beta.events, &Placed::isolate), ElementsAre("beta"));
  const Timeline left = check({"--thread", "left"}, [](auto& s) { return s.thread == "left"; });
  EXPECT_THAT(Distinct(left.events, &Placed::thread), ElementsAre("left"));
  check({"--thread", std::to_string(timeline.samples.front().pid)},
        [&](auto& s) { return s.tid == timeline.samples.front().pid; });
  check({"--vm-tag", "gc"}, [](auto& s) { return s.vm_tag == "GC"; });
  check({"--user-tag", "checkout", "--user-tag", "search"},
        [](auto& s) { return !s.user_tag.empty(); });
  check({"--isolate", "alpha", "--thread", "right"},
        [](auto& s) { return s.isolate == "alpha" && s.thread == "right"; });
  const int64_t middle_us =
      (timeline.samples[timeline.samples.size() / 2].time_ns - timeline.start_ns) / 1000;
  const int64_t middle_ns = timeline.start_ns + middle_us * 1000;
  const std::string middle = std::to_string(middle_us) + "us";
  check({"--from", middle}, [&](auto& s) { return s.time_ns >= middle_ns; });
  check({"--to", middle}, [&](auto& s) { return s.time_ns < middle_ns; });

  const Outcome typo = RunCommand({Isoprof(), "report", run.recording, "--isolate", "gamma"});
  EXPECT_NE(typo.code, 0);
  EXPECT_THAT(typo.err, HasSubstr("there are: alpha, beta"));
}

TEST(VmSamples, TraceHasATrackForEachIsolateOrThread) {
  REQUIRE_BPF();
  const TempDir dir;
  const Recorded run(Hop(Program("vm"), 2), {"-o", dir / "isolates.json"});
  EXPECT_EQ(ReadSpansByTrack(dir / "isolates.json"),
            (SpansByTrack{{"alpha", {{"turn", 2}, {"collect", 2}}}, {"beta", {{"turn", 2}}}}));
  MustRun({Isoprof(), "export", run.recording, "--per-thread", "-o", dir / "threads.json"});
  EXPECT_EQ(ReadSpansByTrack(dir / "threads.json"),
            (SpansByTrack{{"left", {{"turn", 2}, {"collect", 1}}},
                          {"right", {{"turn", 2}, {"collect", 1}}}}));
}

void ExpectAllCalledBy(const Folded& folded, const Words& calls) {
  const Folded with = folded.With(calls.back());
  EXPECT_EQ(with.Share([&](const FoldedStack& stack) { return stack.HasCalls(calls); }), 1)
      << with.Heaviest();
}

TEST(VmSamples, InterpreterFramesStandBetweenNativeOnes) {
  REQUIRE_BPF();
  const Recorded run({Program("vm"), "interpret"});
  const Words script = {"main", "Interpret", "script"};
  ExpectAllCalledBy(
      run.folded, script + Words{"Builtin", "sort", "RunCallback", "outer", "inner", "InCallback"});
  ExpectAllCalledBy(run.folded, script + Words{"AfterThrow"});
  ExpectAllCalledBy(run.folded, script + Words(1000, "again") + Words{"DeepDown"});
  EXPECT_GE(ReadReport(run.recording, {"--by", "line"}).Sum("lib.script:27").total_s,
            run.folded.With("InCallback").Seconds() - 1e-4);
}

TEST(VmSamples, ManyInterpreterFramesFitASmallRing) {
  REQUIRE_BPF();
  const Recorded run({Program("vm"), "interpret"}, {"--buffer-size", "128K", "-F", "100"});
  EXPECT_GT(run.folded.With("again").Share("DeepDown"), 0.5)
      << kStatistical << run.folded.Heaviest();
}

TEST(VmSamples, GeneratedCodeIsNamedForItsOwnTime) {
  REQUIRE_BPF();
  const Recorded run({Program("vm"), "compile"}, {kFast});
  for (const auto& [caller, name] : {std::pair("CallAdded", "first"),
                                     {"CallMoved", "first"},
                                     {"CallVacated", "[*"},
                                     {"CallReplaced", "second"},
                                     {"CallRemoved", "[*"}}) {
    // Half of the time is in the code itself, and half in the function that it calls.
    const Folded calls = run.folded.With(caller).Where(
        [last = caller](const FoldedStack& stack) { return stack.UserFrames().back() != last; });
    const Words expected = {"main", "Compile", caller, name};
    EXPECT_EQ(calls.Share([&](const FoldedStack& stack) { return stack.HasCalls(expected); }), 1)
        << calls.Heaviest();
    EXPECT_NEAR(calls.Share("Runtime"), 0.5, 0.25) << kStatistical << calls.Heaviest();
  }
  // A leak checker runs as a process of its own, on a stack that has no root.
  const Folded own =
      run.folded.Where([](const FoldedStack& stack) { return !stack.Has("__sanitizer::*"); });
  EXPECT_LT(own.Share("[truncated]"), 0.005) << kStatistical << own.With("[truncated]").Heaviest();
}

TEST(VmSamples, PausedIsolateTakesOnlyHelperSamplesAndNoIdleTime) {
  REQUIRE_BPF();
  const Recorded run({Program("vm"), "pause"});
  const Timeline timeline = ReadTimeline(run.recording);
  for (const char* unseen : {"PausedMutator", "ProfilingOff", "SamplingDisabled"}) {
    EXPECT_EQ(timeline.SamplesIn(unseen).size(), 0) << unseen;
  }
  EXPECT_THAT(Distinct(timeline.SamplesIn("PausedHelper"), &Placed::role),
              ElementsAre(Role::kHelper));
  EXPECT_THAT(Distinct(timeline.SamplesIn("Resumed"), &Placed::role), ElementsAre(Role::kMutator));
  const ReportRow debuggee = ReadReport(run.recording, {"--by", "isolate"}).Sum("debuggee");
  EXPECT_GT(debuggee.self_s, 0);
  EXPECT_LT(debuggee.idle_s, 0.05) << kStatistical;
}

}  // namespace
}  // namespace isoprof::test
