// Go's programs give their known answers, however they were linked and stripped.
#include <csignal>

#include "tests/runtimes/interpreters.h"

namespace isoprof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Go : public Runtime {
 protected:
  void ForEach(const std::function<void()>& test) {
    for (const std::string& each : Listed("ISOPROF_GOS")) {
      go = each;
      SCOPED_TRACE(go);
      std::cout << go << "\n";
      test();
    }
  }

  // Without cgo, it is static.
  void Build(const Words& flags = {"-ldflags=-s -w"}, bool has_cgo = false) const {
    MustRun(Words{go, "build", "-buildvcs=false", "-o", program} + flags +
                Words{has_cgo ? "." : "main.go"},
            {.env = {{"CGO_ENABLED", has_cgo ? "1" : "0"}, {"CC", "gcc"}, {"GOTOOLCHAIN", "local"}},
             .folder = Workload("go_work")});
  }

  static void ExpectCgo(const Folded& folded) {
    ExpectOf(folded, "crunch",
             Through({"runtime.goexit", "main.main", "main.callC", "runtime.cgocall", "crunch"}));
    ExpectOf(folded, "main.calledBack",
             Through({"runtime.goexit", "main.callC", "crunch", "runtime.cgocallback",
                      "main.calledBack"}));
    ExpectFewFlaws(folded);
  }

  std::string go;
  const std::string program = work / "work";
};

TEST_F(Go, StrippedHasInlinedCallsLinesAndDeepStacks) {
  ForEach([&] {
    Build();
    const Recorded run = Record({program, "split", "1.5"}, {kFast});
    ExpectInlinedSplit(run.folded, "main.both", "main.heavy", "main.light", 0.03);
    const Report lines = ReadReport(run.recording, {"--by", "line", "-n0"});
    EXPECT_GT(lines.Sum(LineOf("go_work/main.go", "heavy()\n\tlight")).total_s,
              0.95 * run.folded.With("main.heavy").Seconds())
        << kStatistical;
    ExpectFewFlaws(run.folded);
    ExpectOf(Record({program, "deep", "0.3"}).folded, "main.both", [](const FoldedStack& stack) {
      return stack.Count("main.descend[...]") == 1000 && stack.frames.front() == "runtime.goexit";
    });
  });
}

TEST_F(Go, ThatAlreadyRunsHasGoroutinesAndLabels) {
  ForEach([&] {
    Build();
    const Process target({program, "goroutines", "100"});
    WaitForCpu(target.pid(), 0.2);
    Attached attached(target, {"--mode", "wall"});
    WaitForCpu(target.pid(), 0.8);
    attached.Stop();
    const Timeline timeline = ReadTimeline(attached.recording);
    for (const char* start : {"main.server.serve", "main.idler"})
      EXPECT_THAT(Distinct(timeline.SamplesIn(start), &Placed::isolate), ElementsAre(start))
          << kStatistical;
    const std::string constant = "kind=a constant that nothing else reads,";
    EXPECT_THAT(Distinct(timeline.SamplesIn("main.server.serve"), &NamedSample::user_tag),
                ElementsAre(constant + "route=/cart/1", constant + "route=/cart/2"))
        << kStatistical;
    EXPECT_THAT(Distinct(timeline.SamplesIn("main.idler"), &NamedSample::user_tag),
                ElementsAre(""));
    ExpectFewFlaws(FoldedOf(attached.recording));
    EXPECT_THAT(MustRun({Isoprof(), "doctor", "-p", std::to_string(target.pid())}).out,
                HasSubstr("goroutines, labels"));
  });
}

TEST_F(Go, HasItsCallersOnTheSystemStack) {
  ForEach([&] {
    Build();
    const Recorded garbage = Record({program, "garbage", "1.5"});
    ExpectOf(garbage.folded, "runtime.gcDrain",
             Through({"runtime.goexit", "runtime.systemstack", "runtime.gcDrain"}));
    EXPECT_THAT(Distinct(ReadTimeline(garbage.recording).SamplesIn("runtime.gcBgMarkWorker"),
                         &NamedSample::vm_tag),
                ElementsAre("GC"));
    ExpectFewFlaws(garbage.folded);
    ExpectOf(Record({program, "clock", "1.5"}).folded, "runtime.nanotime1",
             Through({"runtime.goexit", "main.clock", "runtime.nanotime1"}));
    ExpectFewFlaws(Record({program, "channels", "0.8"}).folded);
  });
}

TEST_F(Go, UnderCgoHasItsCallersHoweverItIsLinked) {
  ForEach([&] {
    for (const Words& flags :
         {Words{}, Words{"-buildmode=pie", "-ldflags=-w -extldflags=-fuse-ld=lld"}}) {
      Build(flags, true);
      // The stacks of its first milliseconds are cut, since the recipe is yet to come.
      const Folded folded = Record({program, "cgo", "1.5"}).folded;
      ExpectCgo(folded);
      // A goroutine that is preempted calls it, but it calls no goroutine.
      const Folded misled = folded.Where(Through({"runtime.mcall*", "main.calledBack"}));
      EXPECT_EQ(misled.Seconds(), 0) << misled.Heaviest();
    }
  });
}

// The frame pointer that C has saved is then stale, and the place of what serves instead differs by
// version.
TEST_F(Go, UnderCgoHasItsCallersAfterACallbackHasMovedTheStack) {
  ForEach([&] {
    Build({}, true);
    ExpectOf(Record({program, "moving", "1"}).folded, "crunch",
             Through({"runtime.goexit", "main.callC", "runtime.cgocall", "crunch"}));
  });
}

TEST_F(Go, AsALibraryStandsUnderThePythonThatCallsIt) {
  go = Listed("ISOPROF_GOS").back();
  Build({"-buildmode=c-shared"}, true);
  WriteFile(work / "a.py", R"(import ctypes
def call(library): library.calledBack()
library = ctypes.CDLL("./work")
for _ in range(200): call(library))");
  ExpectOf(Record({"python3.13", "a.py"}).folded, "main.spin",
           Through({"_start", "<module>*", "call", "runtime.cgocallback", "main.spin"}));
}

TEST_F(Go, UnderTheFallbackIsSampledOrToldWhatWorks) {
  go = Listed("ISOPROF_GOS").back();
  const Words record = {Staged(Isoprof()), "record", "--backend", "fallback", "-o",
                        "a.isoprof",       "--",     program};
  const RunOptions plain{.folder = work.path(), .user = "nobody"};
  Build({}, true);
  MustRun(record + Words{"cgo", "0.6"}, plain);
  ExpectCgo(FoldedOf(work / "a.isoprof"));
  // The collector stops the world with Go's own signal.
  EXPECT_EQ(MustRun(record + Words{"garbage", "1"}, plain).out, "done\n");
  for (const char* mode : {"-buildmode=exe", "-buildmode=pie"}) {
    Build({mode});
    EXPECT_THAT(RunCommand(record + Words{"split", "0.5"}, plain).err,
                HasSubstr("-linkmode=external"));
  }
  // That one takes the thread pointer from the C library, some time before it sets its handlers.
  for (int run = 0; run < 30; ++run)
    EXPECT_EQ(RunCommand(record + Words{"split", "0"}, plain).out, "done\n");
}

// Each capture of a goroutine would otherwise take 128 KiB or more of the ring.
TEST_F(Go, HasOnlyItsLiveStackCopied) {
  go = Listed("ISOPROF_GOS").back();
  Build();
  const Process target({program, "split", "100"});
  WaitForCpu(target.pid(), 0.1);
  Attached attached(target, {"--buffer-size", "4M"});
  attached.recorder.Signal(SIGSTOP);
  WaitForCpu(target.pid(), 0.15);
  attached.recorder.Signal(SIGCONT);
  attached.Stop();
  const Report report = ReadReport(attached.recording);
  EXPECT_GT(report.samples, 100) << kStatistical;
  EXPECT_EQ(report.lost, 0) << kStatistical;
}

TEST_F(Go, CompilerIsWholeAndNamed) {
  go = Listed("ISOPROF_GOS").back();
  const Recorded run = Record({go, "build", "-a", "errors"}, {}, {{"GOTOOLCHAIN", "local"}});
  EXPECT_GT(run.folded.With("cmd/compile/internal/ssa.Compile").Seconds(), 0.3) << kStatistical;
  ExpectFewFlaws(run.folded);
}

}  // namespace
}  // namespace isoprof::test
