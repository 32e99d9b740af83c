// An unmodified HotSpot gives its known answers.
#include <cstdlib>

#include "tests/runtimes/support.h"

namespace isoprof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr char kWorker[] = "a worker with a long name, \u03b1";
const Words kJavaTiers = {"-XX:CompileCommand=quiet",
                          "-XX:CompileCommand=exclude,Work::interpreted",
                          "-XX:CompileCommand=dontinline,Work::compiled", "Work", "tiers"};

class Java : public Runtime {
 protected:
  void SetUp() override {
    Runtime::SetUp();
    MustRun({"javac", "-Xlint:all", "-Werror", "-d", work.path(), Workload("Work.java"),
             Workload("TwoThreads.java")});
  }

  // `java` may be another version's.
  Words Command(const Words& arguments, const std::string& java = "java") const {
    return Words{java, "-XX:-UsePerfData", "-cp", work.path()} + arguments;
  }

  static std::string Other(const char* variable) {
    const char* java = std::getenv(variable);
    if (!java) throw std::runtime_error(std::string(variable) + " is not set");
    return java;
  }
};

void ExpectJavaTiers(const std::string& recording) {
  const Report functions = ReadReport(recording, {"-n0"});
  const Report lines = ReadReport(recording, {"--by", "line", "-n0"});
  const auto line = [&](const std::string& tier) {
    return lines.Sum(LineOf("Work.java", "hot: " + tier).substr(2));
  };
  for (const std::string tier : {"interpreted", "compiled"}) {
    const double self_s = functions.Sum("Work." + tier).self_s;
    EXPECT_GT(self_s, 0.05) << kStatistical << tier;
    EXPECT_GT(Shown("share of the hot line, " + tier, line(tier).self_s / self_s), 0.9)
        << kStatistical;
  }
  const Folded folded = FoldedOf(recording);
  const Folded native = folded.With("Java_java_util_zip_Deflater_deflateBytesBytes");
  EXPECT_GT(native.Seconds(), 0.05) << kStatistical;
  EXPECT_GT(line("native").total_s, 0.98 * native.Seconds()) << kStatistical;
  const auto has_callers = [](const FoldedStack& stack) {
    return stack.HasCalls({"Work.run", "Work.interpreted", "Work.compiled", "Work.deflate"}) &&
           stack.Has("java.lang.Thread.run") && !stack.Has("[truncated]");
  };
  EXPECT_GT(Shown("share of JNI's time with its callers", native.Share(has_callers)), 0.99)
      << kStatistical << native.Heaviest();
  const Folded back = folded.With("Work.calledBack");
  EXPECT_GT(back.With("JVM_CallStackWalk").Share(has_callers), 0.99) << kStatistical;
  EXPECT_THAT(Distinct(ReadTimeline(recording).SamplesIn("Work.compiled"), &Placed::thread),
              ElementsAre(kWorker));
  ExpectFewFlaws(folded);
}

TEST_F(Java, ThatAlreadyRunsHasEveryTierWithItsLines) {
  const Process target(Command(kJavaTiers + Words{"100"}));
  WaitForCpu(target.pid(), 1);
  Attached attached(target);
  WaitForCpu(target.pid(), 2);
  EXPECT_THAT(attached.Stop().err, HasSubstr("nearest safepoint"));
  ExpectJavaTiers(attached.recording);
  EXPECT_THAT(MustRun({Isoprof(), "doctor", "-p", std::to_string(target.pid())}).out,
              AllOf(HasSubstr("methods with lines"), HasSubstr("DebugNonSafepoints")));
}

TEST_F(Java, HasTheSameFramesWithoutPrivilege) {
  MustRun(Words{Staged(Isoprof()), "record", "--backend", "fallback", "-o", "a.isoprof", "--"} +
              Command(kJavaTiers + Words{"2"}),
          {.folder = work.path(), .user = "nobody"});
  ExpectJavaTiers(work / "a.isoprof");
}

TEST_F(Java, IsReadInItsOwnNamespaces) {
  REQUIRE_NAMESPACES();
  ExpectJavaTiers(
      Record(Words{"unshare", "--pid", "--fork", "--mount-proc"} + Command(kJavaTiers + Words{"2"}))
          .recording);
}

TEST_F(Java, InlinedMethodsHaveTheirOwnTime) {
  const Recorded run = Record(Command({"Work", "inlined", "2"}), {kFast});
  ExpectInlinedSplit(run.folded, "Work.both", "Work.heavy", "Work.light", 0.1);
  EXPECT_THAT(run.outcome.err, AllOf(HasSubstr("Java: added"), Not(HasSubstr("nearest safepoint")),
                                     Not(HasSubstr("FramePointer")), Not(HasSubstr("Picked up"))));
}

TEST_F(Java, TimeGoesToTheHotMethodsAndHasItsTags) {
  const Recorded run = Record(Command({"TwoThreads"}));
  const Report alpha = ReadReport(run.recording, {"--thread", "alpha", "-n0"});
  EXPECT_GT(alpha.Sum("TwoThreads.hotAlpha").self_s, 0.9 * alpha.Sum("TwoThreads.run").total_s)
      << kStatistical;
  ExpectFewFlaws(run.folded);
  std::map<std::string, std::set<std::string>> tags;
  for (const NamedSample& sample : ReadTimeline(run.recording).samples) {
    for (const char* name : {"*.hotAlpha", "C2Compiler::compile_method", "G1ParScanThreadState::*"})
      if (sample.stack.Has(name)) tags[name].insert(sample.vm_tag);
  }
  EXPECT_THAT(tags["*.hotAlpha"], ElementsAre("Java"));
  EXPECT_THAT(tags["C2Compiler::compile_method"], ElementsAre("Compile"));
  EXPECT_THAT(tags["G1ParScanThreadState::*"], testing::IsSubsetOf({"GC"}));
}

TEST_F(Java, HasItsThreadsNamesAndCollectionsWithEachCollector) {
  for (const Words& flags : {Words{"-XX:+UseSerialGC", "-XX:-UseCompressedClassPointers"},
                             Words{"-XX:+UseParallelGC", "-XX:-UseCompressedOops"},
                             Words{"-XX:+UseG1GC", "-XX:+UseCompactObjectHeaders"},
                             Words{"-XX:ObjectAlignmentInBytes=256", "-Xmx8g", "-Xmn32m"},
                             Words{"-XX:+UseZGC", "-XX:+ZGenerational"}}) {
    const Words lenient = {"-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockExperimentalVMOptions"};
    const Recorded run = Record(Command(lenient + flags + Words{"Work", "churn", "0.7"}));
    EXPECT_GT(ReadReport(run.recording, {"--by", "thread"}).Sum(kWorker).self_s, 0) << flags[0];
    EXPECT_GT(ReadReport(run.recording, {"--by", "vm-tag"}).Sum("GC").self_s, 0.005)
        << kStatistical << flags[0];
  }
}

TEST_F(Java, NamesNoMethodWronglyWhileTheRecorderLags) {
  ExpectJobsAtTheirTimes(
      Record(StallingItsRecorder(Command({"-XX:+UseSerialGC", "Work", "churn", "3"})), {kFast}));
}

TEST_F(Java, NamesNoMethodWronglyWhileOthersTakeItsAddress) {
  const Recorded run = Record(
      Command({"-XX:+UseSerialGC", "-Xlog:class+unload:file=unloaded", "Work", "churn", "3"}),
      {kFast});
  ExpectJobsAtTheirTimes(run);
  EXPECT_THAT(ReadFile(work / "unloaded"), HasSubstr("Work$Job"));
}

TEST_F(Java, ADeoptimizedFrameKeepsItsLine) {
  const Recorded run = Record(
      Command({"-Xbatch", "-XX:CompileCommand=dontinline,Work::breaks",
               "-XX:CompileCommand=dontinline,Work::assumes", "Work", "deoptimized", "1.5"}));
  const Folded spinning = run.folded.With("Work.spin");
  const auto has_callers = [](const FoldedStack& stack) {
    return stack.HasCalls({"Work.run", "Work.assumes", "Work.breaks", "Work.spin"});
  };
  EXPECT_GT(spinning.Share(has_callers), 0.99) << kStatistical << spinning.Heaviest();
  EXPECT_GT(ReadReport(run.recording, {"--by", "line", "-n0"})
                .Sum(LineOf("Work.java", "hot: deoptimized").substr(2))
                .total_s,
            0.99 * spinning.Seconds())
      << kStatistical;
}

TEST_F(Java, IsWholeAsCompiledCodeReturnsToTheInterpreter) {
  // The adapter moves sp, since the arguments do not all fit into registers.
  WriteFile(work / "Calls.java", R"(class Calls {
  static int last(int a, int b, int c, int d, int e, int f, int g, int h) { return h; }
  public static void main(String[] arguments) {
    for (long end = System.nanoTime() + 1_500_000_000; System.nanoTime() < end;)
      for (int i = 0; i < 10000; i++) last(i, i, i, i, i, i, i, i);
  }
})");
  MustRun({"javac", work / "Calls.java"});
  for (const std::string& java : {std::string("java"), Other("ISOPROF_NEW_JAVA")}) {
    const Folded folded =
        Record(Command({"-XX:CompileCommand=exclude,Calls::main", "Calls"}, java)).folded;
    EXPECT_LT(Shown("share of cut stacks", folded.Share("[truncated]")), 0.005)
        << kStatistical << java;
  }
}

TEST_F(Java, AThousandFramesAreWhole) {
  const Folded deep = Record(Command({"Work", "deep", "1"})).folded.With("Work.both");
  EXPECT_GT(deep.Share([](const auto& stack) { return stack.Count("Work.descend") == 1001; }), 0.99)
      << kStatistical;
}

TEST_F(Java, AVirtualThreadsPartialStackIsMarked) {
  const Recorded run = Record(Command({"Work", "virtual", "1.5"}, Other("ISOPROF_NEW_JAVA")));
  const auto is_partial = [](const FoldedStack& stack) {
    return stack.Count("Work.descend") < 301;
  };
  const Folded parked = run.folded.With("Work.calledBack");
  EXPECT_GT(parked.Share(is_partial), 0.5) << kStatistical;
  EXPECT_EQ(parked.Where(is_partial).Share("[truncated]"), 1);
  EXPECT_GT(run.folded.With("Work.both").Share("java.util.concurrent.ForkJoinPool.runWorker"), 0.99)
      << kStatistical;
  EXPECT_THAT(run.outcome.err,
              AllOf(HasSubstr("truncated.virtual_thread"), HasSubstr("a virtual thread")));
}

TEST_F(Java, InWallModeShowsWhereItBlocks) {
  const Recorded run = Record(Command({"Work", "wall", "1"}), {"--mode", "wall"});
  EXPECT_NEAR(Shown("seconds in block", run.folded.With("Work.nap\U0001d465").Seconds()), 1, 0.1)
      << kStatistical;
  // The collector's and the compilers' threads only sleep.
  const Report tags = ReadReport(run.recording, {"--by", "vm-tag"});
  EXPECT_LT(tags.Sum("GC").self_s + tags.Sum("Compile").self_s, 0.9) << kStatistical;
}

TEST_F(Java, ThatIsBriefOrKilledHasItsNames) {
  for (const char* script : {"\"$@\" 0.15", "timeout -s KILL 0.5 \"$@\" 9; true"}) {
    const Folded java = Record(Words{"sh", "-c", script, "sh"} + Command({"Work", "inlined"}))
                            .folded.With("JavaCalls::call_helper");
    EXPECT_GT(java.Share("Work.spin"), 0.3) << kStatistical;
    EXPECT_GE(Shown("share of named stacks", 1 - java.Share(IsUnnamed)), 0.95) << kStatistical;
  }
}

TEST_F(Java, HasItsNamesInEveryPieceOfALongRun) {
  MustRun(Words{Isoprof(), "record", "--rotate", "500ms", "-o", "a.isoprof", "--"} +
              Command({"Work", "inlined", "2.2"}),
          {.folder = work.path()});
  for (const char* piece : {"a.0002.isoprof", "a.0003.isoprof", "a.0004.isoprof"}) {
    const Report report = ReadReport(work / piece, {"--thread", kWorker, "-n0"});
    EXPECT_GT(report.Sum("Work.both").total_s, 0.9 * report.Sum("start_thread").total_s)
        << kStatistical << piece;
  }
}

TEST_F(Java, ItsOwnCompilerHasWholeStacks) {
  const Recorded run = Record({"javac", "-d", work / "again", Workload("Work.java")}, {kFast});
  EXPECT_GT(run.folded.Share("com.sun.tools.javac.main.JavaCompiler.compile"), 0.1) << kStatistical;
  ExpectFewFlaws(run.folded);
}

TEST_F(Java, BehindAScriptGetsFlagsOnlyIfAsked) {
  const Words command = Words{"env"} + Command({"Work", "inlined", "0.1"});
  EXPECT_THAT(Record(command).outcome.err,
              AllOf(Not(HasSubstr("Picked up")), HasSubstr("--runtime-flags")));
  const Recorded asked = Record(command, {"--runtime-flags"});
  EXPECT_THAT(asked.outcome.err,
              AllOf(HasSubstr("Picked up"), Not(HasSubstr("nearest safepoint"))));
  EXPECT_GT(asked.folded.Share("Work.spin"), 0);
}

TEST_F(Java, OfAnUnknownVersionIsNamedAndKeepsItsNativeFrames) {
  const std::string java = Other("ISOPROF_OLD_JAVA");
  MustRun({java + "c", "-d", work / "", Workload("TwoThreads.java")});
  const Recorded run = Record(Command({"TwoThreads"}, java));
  EXPECT_THAT(run.outcome.err, AllOf(HasSubstr("Java 8 cannot be read"),
                                     HasSubstr("added -XX:+IgnoreUnrecognizedVMOptions")));
  EXPECT_GT(run.folded.Share("JavaCalls::call_helper"), 0.8) << kStatistical;
  EXPECT_EQ(run.folded.Share("TwoThreads.*"), 0);
}

}  // namespace
}  // namespace isoprof::test
