// A VM and its recorders come, go, fork and die, and misuse each other, and the rest still holds.
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "tests/integration/timeline.h"

namespace isoprof::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

std::string PidIn(const Outcome& outcome, const std::string& key) {
  return std::to_string(static_cast<int>(Printed(outcome.out, key)));
}

bool SaysLast(const Process& vm, const std::string& line) {
  return WaitUntil([&] { return vm.out().ends_with(line + "\n"); });
}

TEST(VmEvents, StreamsAreThoseOfTheList) {
  REQUIRE_BPF();
  const auto streams = [](const Words& options, const RunOptions& run = {}) {
    const Recorded recorded({Program("vm"), "hop", "1"}, options, run);
    return Distinct(ReadTimeline(recorded.recording).events, &NamedEvent::stream);
  };
  EXPECT_THAT(streams({}), ElementsAre("gc", "vm"));
  EXPECT_THAT(streams({"--streams", " GC ,"}), ElementsAre("gc"));
  EXPECT_THAT(streams({"--streams", "all,-gc"}), ElementsAre("vm"));
  EXPECT_THAT(streams({"--streams", "none"}), IsEmpty());
  EXPECT_THAT(streams({}, {.env = {{"ISOPROF_STREAMS", "vm"}}}), ElementsAre("vm"));

  const Recorded typo({Program("vm"), "blink"}, {"--streams", "vm,gx"});
  EXPECT_THAT(typo.outcome.err, HasSubstr("no stream is called 'gx'; there are: vm"));
}

TEST(VmEvents, TheFallbackSamplesAVmThatALibrarysConstructorStarts) {
  const Recorded run({Program("vm_early"), "storm", "0.5"}, {"--backend", "fallback"});
  const Timeline timeline = ReadTimeline(run.recording);
  EXPECT_THAT(Distinct(timeline.SamplesIn("Runtime"), &Placed::isolate),
              AllOf(Not(IsEmpty()), testing::Each(testing::StartsWith("gust "))));
  EXPECT_THAT(run.outcome.err, Not(HasSubstr("took over")));
}

TEST(VmEvents, AttachingLearnsNamesGivenLongAgo) {
  REQUIRE_BPF();
  REQUIRE_ROOT();
  const Process vm({Staged(Program("vm")), "serve"}, {.user = "nobody"});
  ASSERT_TRUE(SaysLast(vm, "ready")) << vm.err();
  Attached attached(vm);
  ASSERT_EQ(attached.Stop().code, 0);
  EXPECT_TRUE(SaysLast(vm, "stream off"));

  const Timeline timeline = ReadTimeline(attached.recording);
  const std::vector<NamedSample> samples = timeline.SamplesIn("Runtime");
  EXPECT_THAT(Distinct(samples, &Placed::isolate), ElementsAre("old isolate"));
  EXPECT_THAT(Distinct(samples, &Placed::thread), ElementsAre("old thread"));
  EXPECT_THAT(Distinct(samples, &NamedSample::vm_tag), ElementsAre("old VM tag"));
  EXPECT_THAT(Distinct(samples, &NamedSample::user_tag), ElementsAre("old user tag"));
  for (const NamedSample& sample : samples) {
    ASSERT_TRUE(
        sample.stack.HasCalls({"Serve", "old function", "CallAdded", "old code", "Runtime"}))
        << testing::PrintToString(sample.stack.frames);
  }
  EXPECT_THAT(Distinct(timeline.events, &NamedEvent::stream), ElementsAre("old stream"));
  EXPECT_THAT(Distinct(timeline.events, &NamedEvent::name), ElementsAre("old span"));
  EXPECT_THAT(Distinct(timeline.events, &Placed::isolate), ElementsAre("old isolate"));
}

TEST(VmEvents, VmThatStartsAfterTheAttachIsFound) {
  REQUIRE_BPF();
  const TempDir dir;
  const Process vm({"sh", "-c", "until [ -e \"$1\" ]; do :; done; exec \"$0\" serve", Program("vm"),
                    dir / "go"});
  Attached attached(vm);
  WriteFile(dir / "go", "");
  ASSERT_TRUE(SaysLast(vm, "stream on")) << vm.err();
  WaitForCpu(vm.pid(), 0.05);
  ASSERT_EQ(attached.Stop().code, 0);
  const Timeline timeline = ReadTimeline(attached.recording);
  EXPECT_THAT(Distinct(timeline.events, &NamedEvent::name), ElementsAre("old span"));
  EXPECT_THAT(Distinct(timeline.SamplesIn("old code"), &Placed::isolate),
              ElementsAre("old isolate"));
}

TEST(VmEvents, StreamsLapseWhenTheirLastRecorderIsKilled) {
  REQUIRE_BPF();
  const Process vm({Program("vm"), "serve"});
  ASSERT_TRUE(SaysLast(vm, "ready")) << vm.err();
  const Attached attached(vm);
  ASSERT_TRUE(SaysLast(vm, "stream on"));
  Attached(vm).recorder.Signal(SIGKILL);
  // Longer than a lease lasts.
  sleep(4);
  EXPECT_TRUE(vm.out().ends_with("stream on\n")) << vm.out();
  EXPECT_THAT(vm.out(), testing::Not(testing::HasSubstr("stream on\nstream off")));
  attached.recorder.Signal(SIGKILL);
  EXPECT_TRUE(SaysLast(vm, "stream off"));
}

TEST(VmEvents, KilledVmLosesNoFinishedEvent) {
  REQUIRE_BPF();
  constexpr size_t kSpans = 20'000;
  const TempDir dir;
  const Outcome outcome = RunCommand(
      {Isoprof(), "record", "-o", dir / "p.isoprof", Program("vm"), "die", std::to_string(kSpans)});
  EXPECT_EQ(outcome.code, 128 + SIGKILL) << outcome.err;
  const Timeline timeline = ReadTimeline(dir / "p.isoprof");
  const std::vector<NamedEvent> steps = timeline.Events("step");
  ASSERT_EQ(steps.size(), kSpans);
  for (size_t i = 0; i < kSpans; ++i) ASSERT_EQ(steps[i].arguments.at("n"), std::to_string(i));
  EXPECT_THAT(Distinct(steps, &NamedEvent::unfinished), ElementsAre(false));
  EXPECT_THAT(Distinct(timeline.events, &Placed::isolate), ElementsAre("doomed"));
  const std::vector<NamedEvent> open = timeline.Events("last words");
  ASSERT_EQ(open.size(), 1);
  EXPECT_TRUE(open[0].unfinished);
  EXPECT_GE(open[0].end_ns, steps.back().end_ns);
}

TEST(VmEvents, VmsThatLiveMillisecondsLoseNone) {
  REQUIRE_BPF();
  const Recorded run({"sh", "-c", "for i in $(seq 10); do \"$0\" blink & \"$0\" blink; wait; done",
                      Program("vm")});
  const Timeline timeline = ReadTimeline(run.recording);
  std::map<uint32_t, std::multiset<std::pair<std::string, EventKind>>> by_pid;
  for (const NamedEvent& event : timeline.events) by_pid[event.pid].emplace(event.name, event.kind);
  EXPECT_EQ(by_pid.size(), 20);
  for (const auto& [pid, events] : by_pid) {
    EXPECT_THAT(events,
                ElementsAre(Pair("bye", EventKind::kInstant), Pair("fetch", EventKind::kAsyncBegin),
                            Pair("fetch", EventKind::kAsyncInstant),
                            Pair("fetch", EventKind::kAsyncEnd), Pair("given", EventKind::kSpan),
                            Pair("heap", EventKind::kCounter), Pair("one-off", EventKind::kSpan)));
  }
  EXPECT_THAT(Distinct(timeline.events, &Placed::isolate), ElementsAre("brief"));
  EXPECT_THAT(Distinct(timeline.Events("heap"), &NamedEvent::value), ElementsAre(42));
  EXPECT_THAT(Distinct(timeline.Events("fetch"), &NamedEvent::arguments),
              ElementsAre(IsEmpty(), ElementsAre(Pair("share", "0.5"), Pair("url", "/item/7"))));
}

TEST(VmFork, ChildNeverWritesItsParentsRegion) {
  for (const char* call : {"fork", "_Fork"}) {
    const std::string out = MustRun({Program("vm"), "fork", call}).out;
    EXPECT_EQ(Printed(out, "changed-by-child"), 0) << call;
    EXPECT_EQ(Printed(out, "changed-by-parent"), 1) << call;
  }
}

void ExpectChildsOwn(const Timeline& timeline, const Outcome& outcome) {
  const double child = Printed(outcome.out, "child");
  EXPECT_THAT(Distinct(timeline.Events("in child"), &Placed::pid), ElementsAre(child));
  const std::vector<NamedSample> samples = timeline.SamplesIn("InChild");
  EXPECT_THAT(Distinct(samples, &Placed::pid), ElementsAre(child));
  EXPECT_THAT(Distinct(samples, &Placed::isolate), ElementsAre("inherited"));
  EXPECT_THAT(Distinct(samples, &NamedSample::vm_tag), ElementsAre("child's tag"));
  for (const NamedSample& sample : samples) {
    ASSERT_TRUE(sample.stack.HasCalls({"Fork", "forker", "InChild"}))
        << testing::PrintToString(sample.stack.frames);
  }
}

TEST(VmFork, RecorderFollowsTheChild) {
  REQUIRE_BPF();
  const Recorded run({Program("vm"), "fork", "fork"});
  ExpectChildsOwn(ReadTimeline(run.recording), run.outcome);

  // Without the handlers the library stays off in the child, whose native stacks remain.
  const Recorded bare({Program("vm"), "fork", "_Fork"});
  const Timeline timeline = ReadTimeline(bare.recording);
  EXPECT_THAT(Distinct(timeline.SamplesIn("InChild"), &Placed::isolate), ElementsAre(""));
  ASSERT_EQ(timeline.events.size(), 1);
  EXPECT_EQ(timeline.events[0].pid, Printed(bare.outcome.out, "pid"));
}

TEST(VmFork, ChildProfilesItselfIntoAFileWithItsPid) {
  REQUIRE_BPF();
  const TempDir dir;
  const Outcome outcome = MustRun({Program("vm_full"), "fork", "fork"},
                                  {.env = {{"ISOPROF_OUTPUT", dir / "%p.isoprof"}}});
  EXPECT_EQ(dir.List().size(), 2);
  ExpectChildsOwn(ReadTimeline(dir / (PidIn(outcome, "child") + ".isoprof")), outcome);
  const Timeline parent = ReadTimeline(dir / (PidIn(outcome, "pid") + ".isoprof"));
  EXPECT_THAT(Distinct(parent.events, &NamedEvent::name), ElementsAre("around fork"));
  EXPECT_EQ(parent.SamplesIn("InChild").size(), 0);
}

TEST(VmEnvironment, EachRecorderWritesTheOutput) {
  for (const char* recorder : {"ring", " Endless", "stream"}) {
    const TempDir dir;
    const Outcome outcome = MustRun({Program("vm_full"), "hop", "1"},
                                    {.env = {{"ISOPROF_OUTPUT", dir / "trace-%p.json"},
                                             {"ISOPROF_BACKEND", "none"},
                                             {"ISOPROF_RECORDER", recorder}}});
    const std::string name = "trace-" + PidIn(outcome, "pid") + ".json";
    EXPECT_EQ(outcome.err, "") << recorder;
    ASSERT_THAT(dir.List(), ElementsAre(name)) << recorder;
    EXPECT_EQ(ReadSpansByTrack(dir / name),
              (SpansByTrack{{"alpha", {{"turn", 1}, {"collect", 1}}}, {"beta", {{"turn", 1}}}}));
  }
}

TEST(VmEnvironment, AFileSaysWhatItsRingDroppedAndAFolderKeepsAll) {
  const TempDir dir;
  const auto run = [](const std::string& output) {
    return MustRun({Program("vm_full"), "messages", "300000"},
                   {.env = {{"ISOPROF_OUTPUT", output}, {"ISOPROF_BACKEND", "none"}}});
  };
  const Outcome all = run(dir.path());
  EXPECT_EQ(all.err, "");
  const std::string trace = ReadFile(dir / "isoprof-" + PidIn(all, "pid") + ".json");
  size_t ends = 0;
  for (size_t at = 0; (at = trace.find(R"("ph":"e")", at)) != trace.npos; ++at) ++ends;
  EXPECT_EQ(ends, 300'000);
  EXPECT_EQ(trace.find("unfinished"), trace.npos);
  EXPECT_THAT(run(dir / "ring.json").err,
              AllOf(HasSubstr(" of 600,000 events"), HasSubstr("ISOPROF_RECORDER=endless")));
}

TEST(VmEnvironment, BadValuesAreExplainedAndTheVmRunsOn) {
  const TempDir dir;
  const std::string output = dir / "trace.json";
  EXPECT_THAT(MustRun({Program("vm_full"), "blink"},
                      {.env = {{"ISOPROF_OUTPUT", output}, {"ISOPROF_RECORDER", "rung"}}})
                  .err,
              AllOf(HasSubstr("ISOPROF_RECORDER"), HasSubstr("rung"), HasSubstr("endless")));
  EXPECT_THAT(MustRun({Program("vm"), "blink"}, {.env = {{"ISOPROF_OUTPUT", output}}}).err,
              AllOf(HasSubstr("ISOPROF_OUTPUT"), HasSubstr("libisoprof-core")));
  EXPECT_THAT(dir.List(), IsEmpty());
}

TEST(VmEnvironment, LogTracesTheLibraryOnRequest) {
  const Words command = {Program("vm"), "churn", "20"};
  const Outcome logged = MustRun(command, {.env = {{"ISOPROF_LOG", "1"}}});
  EXPECT_THAT(logged.err, AllOf(HasSubstr("isoprof[" + PidIn(logged, "pid") + "]: initialized"),
                                HasSubstr("shut down")));
  EXPECT_EQ(MustRun(command, {.env = {{"ISOPROF_LOG", "0"}}}).err, "");
}

TEST(VmCosts, EnteringAnIsolateMakesNoSystemCall) {
  EXPECT_EQ(RunCommand({Program("vm"), "confine"}).code, 0);
  EXPECT_EQ(RunCommand({Program("vm"), "confine", "call"}).code, 128 + SIGSYS);
}

// From the 10,000th to the last, a leak of the smallest allocation for each would be 2.9 MB.
TEST(Footprint, IsolatesAndThreadsThatComeAndGoLeaveMemoryFlat) {
  REQUIRE_BPF();
  const Recorded run({Program("vm"), "churn", "100000"}, {"--rate=100"});
  const auto growth = [&](const std::string& kind) {
    const double bytes =
        Printed(run.outcome.out, "late-" + kind) - Printed(run.outcome.out, "early-" + kind);
    std::cout << kind << " memory grew by " << bytes << " bytes\n";
    return bytes;
  };
  EXPECT_LT(growth("private"), 1e6);
  // Up to 420 blocks may be unread, with a page each.
  EXPECT_LT(growth("shared"), 1e6 + 420 * getpagesize());
  EXPECT_THAT(run.outcome.err,
              AllOf(HasSubstr("100,000 events, 100,000 isolates"), Not(HasSubstr("api."))));
}

TEST(VmMisuse, SummaryNamesBadCallsAndFullTables) {
  REQUIRE_BPF();
  const Recorded run({Program("vm"), "misuse"}, {"--rate=250"});
  const std::string report = MustRun({Isoprof(), "report", run.recording, "--by=isolate"}).out;
  for (const std::string& text : {run.outcome.err, report}) {
    for (const char* tally : {"null_argument: 2 ", "stale_handle: 3 ", "unbalanced_call: 4 ",
                              "text_cut: 1 ", "too_many_open_spans: 1 ", "too_many_frames: 1 ",
                              "too_much_code: 1 ", "too_many_threads: 1 ", "too_many_scopes",
                              "too_many_isolates", "too_many_streams", "too_many_names"}) {
      EXPECT_THAT(text, HasSubstr(std::string("api.") + tally));
    }
    EXPECT_THAT(text, HasSubstr("4,096 threads"));
    EXPECT_THAT(text, HasSubstr("timeline.bad_time: 1\n"));
    EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  }
  EXPECT_THAT(report, HasSubstr("\"odd\""));
  EXPECT_LT(ReadReport(run.recording).duration_s, 300);
}

// The fallback's handler trusts the region, so the target may well crash itself.
TEST(VmMisuse, ScribblingOnTheRegionLeavesTheFallbacksRecorderWhole) {
  for (const char* seed : {"0", "1", "2", "3", "4", "5"}) {
    const TempDir dir;
    const Outcome outcome = RunCommand({Isoprof(), "record", "--backend", "fallback", "-o",
                                        dir / "trace.json", Program("vm"), "scribble", seed});
    EXPECT_THAT(outcome.err, HasSubstr("wrote")) << seed;
    EXPECT_NO_THROW(ReadSpansByTrack(dir / "trace.json")) << seed;
  }
}

TEST(VmMisuse, ScribblingOnTheRegionLeavesTheRecorderWhole) {
  REQUIRE_BPF();
  for (const char* seed : {"0", "1", "2"}) {
    const TempDir dir;
    const Recorded run({Program("vm"), "scribble", seed}, {"-o", dir / "trace.json"});
    EXPECT_GT(run.folded.Seconds(), 0.2) << kStatistical << seed;
    EXPECT_NE(ReadTimeline(run.recording).events.size(), 0) << seed;
    EXPECT_NO_THROW(ReadSpansByTrack(dir / "trace.json")) << seed;
  }
}

}  // namespace
}  // namespace isoprof::test
