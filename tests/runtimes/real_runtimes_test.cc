// Unmodified Dart, Java and Python give their known answers from one command.
#include "tests/runtimes/support.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

void ExpectDart(const Recorded& run) {
  ExpectHotIsolates(run);
  EXPECT_THAT(run.outcome.err, HasSubstr("Dart: added"));
  EXPECT_GT(ReadReport(run.recording, {"--by", "isolate"}).Sum("beta").idle_s, 0.9);
  EXPECT_FALSE(Exists("/tmp/perf-" + Match(run.outcome.out, "pid=([0-9]+)") + ".map"));
}

TEST_F(Runtime, DartJit) {
  const Recorded run = Record({"dart", Workload("dart_isolates.dart")});
  ExpectDart(run);
  EXPECT_GT(run.folded.With("hotAlpha").Share("dart::MessageHandler::HandleMessages"), 0.99)
      << kStatistical;
}

TEST_F(Runtime, DartSnapshot) {
  MustRun(
      {"dart", "compile", "aot-snapshot", Workload("dart_isolates.dart"), "-o", work / "app.aot"});
  ExpectDart(Record({"dartaotruntime", work / "app.aot"}));
}

TEST_F(Runtime, DartExecutable) {
  // Its own tools run under isoprof unharmed.
  Record({"dart", "compile", "exe", Workload("dart_isolates.dart"), "-o", work / "app"});
  ExpectDart(Record({work / "app"}));
  ExpectDart(Record({"env", work / "app"}, {"--runtime-flags"}));
}

// Its trampolines keep no frame pointer, and it writes the end of its jitdump when it exits.
TEST_F(Runtime, PythonWithItsOwnLogsHasItsCallers) {
  WriteFile(work / "a.py", R"(import os
def inner(): return sum(i * i for i in range(10_000_000))
def outer(): return inner()
print("pid", os.getpid(), outer()))");
  for (const char* log : {"perf", "perf_jit"}) {
    const Recorded run = Record({"python3.13", "-X", log, "a.py"});
    const std::string pid = Match(run.outcome.out, "pid ([0-9]+)");
    for (const std::string& path : {"/tmp/perf-" + pid + ".map", "/tmp/jit-" + pid + ".dump"})
      std::remove(path.c_str());
    EXPECT_GT(run.folded.With("_start").With("*outer*").With("*inner*").Seconds(),
              0.85 * run.folded.Seconds())
        << kStatistical << log << run.folded.Heaviest();
  }
}

TEST_F(Runtime, JavaMethodsComeOutByNameInWholeStacks) {
  const Recorded run = Record({"java", Workload("TwoThreads.java")});
  const Folded alpha = run.folded.With("TwoThreads.*");
  EXPECT_GT(ReadReport(run.recording, {"--thread", "alpha", "-n0"}).Sum("TwoThreads.*").self_s,
            0.9 * ReadReport(run.recording, {"--by", "thread"}).Sum("alpha").self_s)
      << kStatistical;
  EXPECT_GE(Shown("share of whole stacks", alpha.Share("start_thread")), 0.99)
      << kStatistical << alpha.Heaviest();
  EXPECT_THAT(run.outcome.err, Not(HasSubstr("no names")));
  EXPECT_THAT(run.outcome.err, Not(HasSubstr("Picked up")));
}

TEST_F(Runtime, JavaBehindAScriptGetsFlagsOnlyIfAsked) {
  const Words command = {"env", "java", "-version"};
  const std::string plain = Record(command).outcome.err;
  EXPECT_THAT(plain, Not(HasSubstr("Picked up")));
  EXPECT_THAT(plain, HasSubstr("--runtime-flags"));
  EXPECT_THAT(Record(command, {"--runtime-flags"}).outcome.err, HasSubstr("Picked up"));
}

}  // namespace
}  // namespace isoprof::test
