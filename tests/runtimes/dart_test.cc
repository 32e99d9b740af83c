// An unmodified Dart gives its known answers, under the JIT and compiled.
#include "tests/runtimes/support.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Dart : public Runtime {
 protected:
  std::string Compiled(const std::string& kind, const std::string& source) const {
    const std::string program = work / (source + (kind == "kernel" ? ".dill" : "." + kind));
    MustRun({"dart", "compile", kind, Workload(source), "-o", program});
    return program;
  }

  // The JIT, and a compiled executable.
  std::vector<Words> Both(const std::string& source = "dart_work.dart") const {
    CopyFile(Workload(source), work / source);
    return {{"dart", work / source}, {Compiled("exe", source)}};
  }
};

void ExpectTimeline(const Recorded& run) {
  ExpectHotIsolates(run);
  EXPECT_THAT(run.outcome.err, AllOf(HasSubstr("Dart: added"), Not(HasSubstr("perf-events")),
                                     Not(HasSubstr("no timeline"))));
  const Report isolates = ReadReport(run.recording, {"--by", "isolate"});
  EXPECT_GT(isolates.Sum("beta").idle_s, 0.9);
  // The samples and the events agree on which isolate that is.
  EXPECT_EQ(isolates.Sum("beta*").self_s, isolates.Sum("beta").self_s);
  std::vector<NamedEvent> messages = ReadTimeline(run.recording).Events("HandleMessage");
  std::erase_if(messages, [](const NamedEvent& message) { return message.isolate != "beta"; });
  ASSERT_GT(messages.size(), 40);
  int64_t between_ns = 0;
  for (size_t i = 1; i < messages.size(); ++i)
    between_ns += messages[i].time_ns - messages[i - 1].end_ns;
  EXPECT_NEAR(isolates.Sum("beta").idle_s, between_ns / 1e9, 0.001);
}

TEST_F(Dart, AsTheCommandKeepsItsTimeline) {
  ExpectTimeline(Record({"dart", Workload("dart_isolates.dart")}));
}

TEST_F(Dart, CompiledAsASnapshotKeepsItsTimeline) {
  ExpectTimeline(Record({"dartaotruntime", Compiled("aot-snapshot", "dart_isolates.dart")}));
}

TEST_F(Dart, CompiledAsAnExecutableKeepsItsTimeline) {
  // Its own tools run under isoprof unharmed.
  Record({"dart", "compile", "exe", Workload("dart_isolates.dart"), "-o", work / "app"});
  ExpectTimeline(Record({work / "app"}));
  ExpectTimeline(Record({"env", work / "app"}, {"--runtime-flags"}));
}

TEST_F(Dart, IsIdleUntilItsShutdownButNotWhileItIsCompiled) {
  const Recorded run = Record({"dart", Workload("dart_parked.dart")});
  const Report isolates = ReadReport(run.recording, {"--by", "isolate"});
  EXPECT_GT(isolates.Sum("parked").idle_s, 0.5);
  EXPECT_LT(isolates.Sum("main").idle_s, Printed(run.outcome.out, "main-life") + 0.25);
}

TEST_F(Dart, ThatExitsHasNoIdleTimeAndSaysWhy) {
  const Recorded run = Record({"dart", Workload("dart_parked.dart"), "exit"});
  EXPECT_THAT(run.outcome.err, HasSubstr("no idle time"));
  EXPECT_EQ(ReadReport(run.recording, {"--by", "isolate"}).Sum("*").idle_s, 0);
}

TEST_F(Dart, WhoseTimelineIsMissingSaysSo) {
  const Recorded run =
      Record({"env", "dart", Workload("dart_work.dart"), "inlined", "0.5"}, {"--runtime-flags"});
  EXPECT_THAT(run.outcome.err,
              AllOf(HasSubstr("gave no timeline"), HasSubstr("as the command itself")));
}

TEST_F(Dart, BehindAScriptHasItsIsolatesWithNothingAdded) {
  for (const Words& command : Both("dart_isolates.dart")) {
    const Recorded run = Record(Words{"env"} + command);
    ExpectHotIsolates(run);
    EXPECT_THAT(run.outcome.err, Not(HasSubstr("Dart: added")));
  }
}

void ExpectMill(const std::string& recording) {
  const Folded folded = FoldedOf(recording);
  ExpectInlinedSplit(folded, "Mill.both", "Mill.heavy", "Mill._light", 0.03);
  const Report functions = ReadReport(recording, {"-n0"});
  const Report lines = ReadReport(recording, {"--by", "line", "-n0"});
  for (const std::string name : {"heavy", "both"}) {
    EXPECT_GT(Shown("share of the hot line, " + name,
                    lines.Sum(LineOf("dart_work.dart", "hot: " + name)).total_s /
                        functions.Sum("Mill." + name).total_s),
              0.95)
        << kStatistical;
  }
  const Folded stubs = folded.With("spin").With("[Stub] *WriteBarrier*");
  EXPECT_GE(stubs.With("Mill.fill").Seconds(), 0.95 * stubs.Seconds()) << kStatistical;
  const Timeline timeline = ReadTimeline(recording);
  for (const auto& [function, tag] : std::map<std::string, std::string>{
           {"Mill.both", "grinding \u03b1"}, {"Mill.fill", "filling"}}) {
    std::vector<NamedSample> samples = timeline.SamplesIn(function);
    // Dart 2 hides the user's tag while it collects.
    std::erase_if(samples, [](const auto& sample) {
      return sample.vm_tag == "GC" && sample.user_tag.empty();
    });
    double right = 0;
    for (const NamedSample& sample : samples) {
      right += sample.isolate == "main" && sample.user_tag == tag;
      EXPECT_TRUE(sample.user_tag.empty() || sample.user_tag == tag) << sample.user_tag;
    }
    EXPECT_GT(Shown("share with the isolate and the user's tag", right / samples.size()), 0.95)
        << kStatistical;
  }
  EXPECT_GT(ReadReport(recording, {"--vm-tag", "Dart", "-n0"}).Sum("Mill.both").total_s,
            0.95 * functions.Sum("Mill.both").total_s)
      << kStatistical;
}

TEST_F(Dart, ThatAlreadyRunsHasInlinedCallsLinesAndTags) {
  for (const Words& command : Both()) {
    const Process target(command + Words{"inlined", "100"});
    WaitForCpu(target.pid(), 2);
    Attached attached(target, {kFast});
    WaitForCpu(target.pid(), 2);
    EXPECT_THAT(attached.Stop().err, Not(HasSubstr("Dart cannot be read")));
    ExpectMill(attached.recording);
    ExpectFewFlaws(FoldedOf(attached.recording));
    EXPECT_THAT(MustRun({Isoprof(), "doctor", "-p", std::to_string(target.pid())}).out,
                HasSubstr("isolates, VM tags and user tags"));
  }
}

TEST_F(Dart, AsASnapshotHasTheSameFrames) {
  const Recorded run = Record(
      {"dartaotruntime", Compiled("aot-snapshot", "dart_work.dart"), "inlined", "2"}, {kFast});
  ExpectMill(run.recording);
  EXPECT_THAT(run.outcome.err, HasSubstr("compiled code has positions only for"));
  EXPECT_EQ(run.folded.With("*Stub_*").Seconds(), 0);
}

TEST_F(Dart, AsAStrippedSnapshotHasOffsetsThatItsSymbolsName) {
  const std::string whole = Compiled("aot-snapshot", "dart_work.dart");
  MustRun({"strip", "-o", work / "stripped", whole});
  const Folded folded = Record({"dartaotruntime", work / "stripped", "inlined", "1"}).folded;
  std::set<std::string> offsets;
  for (const FoldedStack& stack : folded.stacks) {
    for (const std::string& frame : stack.frames) {
      if (frame.starts_with("stripped+")) offsets.insert(frame.substr(frame.find('+') + 1));
    }
  }
  const Words lookup =
      Words{"addr2line", "-fi", "-e", whole} + Words(offsets.begin(), offsets.end());
  EXPECT_THAT(MustRun(lookup).out,
              AllOf(HasSubstr("Mill.both"), HasSubstr("Mill.fill"), HasSubstr("spin")));
}

TEST_F(Dart, HasTheSameFramesWithoutPrivilege) {
  for (const Words& command : Both()) {
    MustRun(Words{Staged(Isoprof()), "record", kFast, "--backend", "fallback", "-o", "a.isoprof",
                  "--"} +
                command + Words{"inlined", "2"},
            {.env = {{"HOME", work.path()}}, .folder = work.path(), .user = "nobody"});
    ExpectMill(work / "a.isoprof");
  }
}

TEST_F(Dart, IsReadInItsOwnNamespaces) {
  REQUIRE_NAMESPACES();
  ExpectMill(Record({"unshare", "--pid", "--fork", "--mount-proc", "dart",
                     Workload("dart_work.dart"), "inlined", "2"},
                    {kFast})
                 .recording);
}

// Each lives for less than a round of the recorder, and the next has its thread and its address.
TEST_F(Dart, IsolatesThatComeAndGoKeepTheirOwnNames) {
  for (const Words& command : Both()) {
    const Recorded run = Record(Words{"env"} + command + Words{"isolates", "2"});
    std::map<int64_t, std::string> name_by_end;
    const std::regex line("(.*) [0-9]+ ([0-9]+)");
    const std::string& out = run.outcome.out;
    for (std::sregex_iterator at(out.begin(), out.end(), line), end; at != end; ++at)
      name_by_end[std::stoll((*at)[2])] = (*at)[1];
    double right = 0;
    const std::vector<NamedSample> samples = ReadTimeline(run.recording).SamplesIn("Mill.both");
    for (const NamedSample& sample : samples) {
      const std::string& name = name_by_end.lower_bound(sample.time_ns)->second;
      right += sample.isolate == name;
      EXPECT_TRUE(sample.isolate == name || sample.isolate.empty()) << sample.isolate;
    }
    EXPECT_GT(name_by_end.size(), 20) << kStatistical;
    EXPECT_GT(Shown("share with the right isolate", right / samples.size()), 0.98) << kStatistical;
  }
}

// The VM passes its threads from one to the next, also while isoprof is finding its offsets.
TEST_F(Dart, IsolatesInACrowdGetNoSampleOfAnother) {
  const Process target({"dart", Workload("dart_work.dart"), "crowd", "100"});
  ASSERT_TRUE(WaitUntil([&] { return !target.out().empty(); }));
  for (const char* mode : {"cpu", "wall", "cpu"}) {
    MustRun({Isoprof(), "record", "--mode", mode, "-d", "300ms", "-p", std::to_string(target.pid()),
             "-o", work / "a.isoprof"});
    const Timeline timeline = ReadTimeline(work / "a.isoprof");
    for (const char* name : {"odd", "even"}) {
      EXPECT_THAT(Distinct(timeline.SamplesIn(name), &Placed::isolate),
                  testing::AllOf(testing::Contains(name), testing::IsSubsetOf({name, ""})));
    }
  }
}

TEST_F(Dart, NamesNoFunctionWronglyWhileOthersTakeItsAddress) {
  const std::string job = work / "job.dill";
  MustRun({"dart", "--snapshot-kind=kernel", "--snapshot=" + job, Workload("dart_job.dart")});
  const Words churn = {"env", "dart", Workload("dart_work.dart"), "churn"};
  ExpectJobsAtTheirTimes(Record(churn + Words{"3", job}, {kFast}));
  // A stalled recorder names only a quarter of the samples, so it takes longer to get enough.
  ExpectJobsAtTheirTimes(Record(StallingItsRecorder(churn + Words{"7", job}), {kFast}));
}

TEST_F(Dart, NamesAndPlacesFunctionsAsItsStackTracesDo) {
  const bool has_extension_types =
      MustRun({"dart", "--version"}).out.find(": 3.") != std::string::npos;
  WriteFile(work / "a.dart", std::string(R"(// No code stands in the first line.
void spin() { for (final watch = Stopwatch()..start(); watch.elapsedMilliseconds < 200;) {} }
mixin Counted { void count() => spin(); }
class Cart with Counted { noSuchMethod(_) => spin(); }
void main() { Cart().count(); (Cart() as dynamic).missing(); Id.parse(1); }
)") + (has_extension_types ? "extension type Id(int value) { Id.parse(this.value) { spin(); } }"
                           : "class Id { static void parse(_) => spin(); }"));
  const Recorded run = Record({"dart", "a.dart"});
  for (const char* name : {"Counted.count", "Cart.missing", "Id.parse"})
    EXPECT_GT(run.folded.With(name).Seconds(), 0.02) << kStatistical << name;
  EXPECT_EQ(ReadReport(run.recording, {"--by", "line", "-n0"}).Sum("*/a.dart:1").total_s, 0);
}

TEST_F(Dart, AThousandFramesAreWhole) {
  for (const Words& command : Both()) {
    const Folded deep = Record(command + Words{"deep", "1"}).folded.With("Mill.both");
    EXPECT_GT(deep.Share([](const auto& stack) { return stack.Count("descend") == 1001; }), 0.98)
        << kStatistical;
  }
}

TEST_F(Dart, ThatNeverWakesIsReadByTheSweep) {
  for (const Words& command : Both()) {
    const Process target(command + Words{"wall", "100"});
    ASSERT_TRUE(WaitUntil([&] { return !target.out().empty(); }));
    MustRun({Isoprof(), "record", "--mode", "wall", "-d", "3s", "-p", std::to_string(target.pid()),
             "-o", work / "a.isoprof"});
    EXPECT_GT(ReadReport(work / "a.isoprof", {"--isolate", "main", "-n0"}).Sum("block").total_s,
              2.8)
        << kStatistical;
  }
}

TEST_F(Dart, ThatIsBriefOrKilledHasItsNamesAndIsolates) {
  const Words program = {"dart", Compiled("kernel", "dart_work.dart"), "inlined"};
  for (const char* script : {"\"$@\" 0.15", "timeout -s KILL 1 \"$@\" 9; true"}) {
    const Recorded run = Record(Words{"sh", "-c", script, "sh"} + program);
    const Folded dart = run.folded.With("dart::DartEntry::Invoke*");
    EXPECT_GE(Shown("share of named stacks", 1 - dart.Share(IsUnnamed)), 0.95) << kStatistical;
    EXPECT_GT(ReadReport(run.recording, {"--isolate", "main", "-n0"}).Sum("spin").total_s,
              0.95 * dart.With("spin").Seconds())
        << kStatistical;
  }
}

TEST_F(Dart, HasItsNamesAndIsolatesInEveryPieceOfALongRun) {
  MustRun({Isoprof(), "record", "--rotate", "500ms", "-o", "a.isoprof", "--", "dart",
           Compiled("kernel", "dart_work.dart"), "inlined", "2.2"},
          {.folder = work.path()});
  for (const char* piece : {"a.0002.isoprof", "a.0003.isoprof", "a.0004.isoprof"}) {
    const Report report = ReadReport(work / piece, {"--isolate", "main", "-n0"});
    EXPECT_GT(report.Sum("spin").total_s, 0.9 * report.Sum("start_thread").total_s)
        << kStatistical << piece;
  }
}

// This is also the check of those programs' types.
TEST_F(Dart, ItsOwnAnalyzerHasWholeStacksAndIsolates) {
  for (const char* source : {"dart_isolates.dart", "dart_job.dart", "dart_work.dart"})
    CopyFile(Workload(source), work / source);
  const Recorded run = Record({"dart", "analyze", "."}, {}, {{"HOME", work.path()}});
  ExpectFewFlaws(run.folded);
  const std::vector<NamedSample> samples =
      ReadTimeline(run.recording).SamplesIn("AnalysisDriver.*");
  EXPECT_GT(samples.size(), 20) << kStatistical;
  EXPECT_GT(std::ranges::count(samples, "main", &Placed::isolate), 0.99 * samples.size())
      << kStatistical;
}

}  // namespace
}  // namespace isoprof::test
