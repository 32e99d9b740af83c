// Programs with known stacks give exactly those stacks, under the right names.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

// Leaf also reads the clock, which adds frames.
Folded InLeafItself(const Folded& folded) {
  return folded.Where([](const FoldedStack& stack) { return stack.frames.back() == "Spin"; });
}

void ExpectEveryFrame(const Folded& folded, size_t depth) {
  ASSERT_FALSE(folded.stacks.empty());
  for (const FoldedStack& stack : folded.stacks) {
    EXPECT_EQ(stack.frames[0], "_start");
    EXPECT_EQ(stack.Count("Recurse"), depth);
    EXPECT_TRUE(stack.HasCalls(Words{"main"} + Words(depth, "Recurse") + Words{"Leaf"}));
  }
}

void ExpectCutAtRoot(const Folded& folded) {
  ASSERT_FALSE(folded.stacks.empty());
  for (const FoldedStack& stack : folded.stacks) {
    EXPECT_EQ(stack.frames[0], "[truncated]");
    EXPECT_FALSE(stack.Has("_start"));
    EXPECT_TRUE(stack.HasCalls({"Recurse", "Recurse", "Leaf"}));
  }
}

class Recursion : public BothBackends {
 protected:
  // The stacks of a program that is nearly always in Leaf. The ring holds every copy of even the
  // deepest stack, so none is shortened however long the recorder is kept from running.
  static Folded RecordRecursion(size_t depth, const Words& options = {}) {
    const Recorded run({Program("recursion"), std::to_string(depth), "0.5"},
                       Words{"--backend", GetParam(), "-F", "100", "--buffer-size",
                             GetParam() == "bpf" ? "128M" : "64M"} +
                           options);
    EXPECT_GT(run.folded.Share("Leaf"), 0.7) << kStatistical << run.folded.Heaviest();
    return run.folded.With("Leaf");
  }
};

ON_BOTH_BACKENDS(Recursion);

TEST_P(Recursion, KeepsAllOf500Frames) { ExpectEveryFrame(RecordRecursion(500), 500); }

TEST_P(Recursion, KeepsAllOf4000Frames) { ExpectEveryFrame(RecordRecursion(4000), 4000); }

TEST_P(Recursion, KeepsTheLeafEndOf100000Frames) {
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = 32 << 20;
  ASSERT_EQ(setrlimit(RLIMIT_STACK, &stack), 0);
  ExpectCutAtRoot(RecordRecursion(100'000));
}

TEST_P(Recursion, IsMarkedOnlyWhenMaxDepthCutsIt) {
  constexpr size_t kDepth = 50;
  const auto record = [](size_t limit) {
    return InLeafItself(RecordRecursion(kDepth, {"--max-depth", std::to_string(limit)}));
  };
  // The C library decides how many frames stand before main. Inlined calls do not count.
  const Words whole = record(1000).stacks.at(0).frames;
  const size_t frames = std::find(whole.begin(), whole.end(), "Leaf") - whole.begin() + 1;

  ExpectEveryFrame(record(frames + 1), kDepth);
  ExpectEveryFrame(record(frames), kDepth);
  const Folded cut = record(frames - 1);
  ExpectCutAtRoot(cut);
  EXPECT_EQ(Words(cut.stacks.at(0).frames.begin() + 1, cut.stacks.at(0).frames.end()),
            Words(whole.begin() + 1, whole.end()));
}

// Records one case of places_program, whose stacks must be whole and nearly all hold `calls`.
Folded RecordPlace(const std::string& backend, const std::string& place, const Words& calls) {
  const Folded folded =
      Recorded({Program("places"), place, "0.5"}, {"--backend", backend, "--buffer-size", "64M"})
          .folded;
  EXPECT_GT(folded.Share([&](const FoldedStack& stack) {
    return stack.frames[0] == "_start" && stack.HasCalls(calls);
  }),
            0.95)
      << kStatistical << folded.Heaviest();
  return folded;
}

class Places : public BothBackends {};
ON_BOTH_BACKENDS(Places);

TEST_P(Places, ASystemCallKeepsItsCaller) {
  RecordPlace(GetParam(), "kernel", {"main", "InKernel"});
}

TEST(KernelFrames, StandUnderTheirSystemCall) {
  REQUIRE_BPF();
  const Folded folded = RecordPlace("bpf", "kernel", {"main", "InKernel"});
  EXPECT_GT(folded.Share("*sys_read_[k]"), 0.8) << kStatistical << folded.Heaviest();
  for (const FoldedStack& stack : folded.With("*sys_read_[k]").stacks) {
    const Words user = stack.UserFrames();
    ASSERT_FALSE(user.empty());
    EXPECT_TRUE(std::equal(user.begin(), user.end(), stack.frames.begin()));
    EXPECT_TRUE(Matches(user.back(), "*read*") || Matches(user.back(), "*syscall*")) << user.back();
  }
}

TEST_P(Places, TheVdsoKeepsItsCaller) {
  const Folded folded = RecordPlace(GetParam(), "vdso", {"main", "InVdso"});
  // Below the C library's function there is only the vDSO.
  EXPECT_GT(folded.Share([](const FoldedStack& stack) {
    return stack.HasCalls({"InVdso", "*clock_gettime*", "*vdso*"}) ||
           stack.HasCalls({"InVdso", "*clock_gettime*", "*clock_gettime"});
  }),
            0.2)
      << kStatistical << folded.Heaviest();
  EXPECT_EQ(folded.With("InVdso").Share("[unknown]"), 0);
}

TEST_P(Places, ASignalHandlerKeepsWhatItInterrupted) {
  const Folded folded = RecordPlace(GetParam(), "signal", {"Handler", "Leaf"});
  for (const FoldedStack& stack : folded.With("Handler").With("_start").stacks) {
    EXPECT_TRUE(stack.HasCalls({"main", "InSignal"}));
  }
}

TEST_P(Places, AnUntouchedStackBufferIsCrossed) {
  RecordPlace(GetParam(), "alloca", {"main", "InAlloca", "Leaf"});
}

TEST(Linking, StaticAndMuslProgramsHaveTheSameFrames) {
  REQUIRE_BPF();
  const TempDir dir;
  for (const Words& compiler : {Words{"gcc", "-static"}, Words{"gcc", "-static-pie"},
                                Words{"musl-gcc"}, Words{"musl-gcc", "-static"}}) {
    MustRun(compiler + Words{"-O2", Workload("../programs/recursion.c"), "-o", dir / "program"});
    const Folded folded = Recorded({dir / "program", "3", "0.3"}).folded;
    // musl has no unwind tables, and only x86-64 code is read in their place.
    const std::string root = compiler[0] == "gcc" || Cpu() == "x86_64" ? "_start" : "[truncated]";
    EXPECT_GT(folded.Share([&](const FoldedStack& stack) {
      return (stack.frames[0] == "_start" || stack.frames[0] == root) &&
             stack.HasCalls({"main", "Recurse", "Recurse", "Recurse", "Leaf"});
    }),
              0.95)
        << kStatistical << testing::PrintToString(compiler) << folded.Heaviest();
  }
}

TEST(Names, InlinedCallsAreFrames) {
  REQUIRE_BPF();
  RecordPlace("bpf", "inlined", {"main", "InInlined", "Outer", "Inner", "Spin"});
}

TEST(Names, TimeFallsOnItsLine) {
  REQUIRE_BPF();
  const Recorded run({Program("places"), "line", "0.5"});
  const int line = static_cast<int>(Printed(run.outcome.out, "line"));
  const ReportRow top = ReadReport(run.recording, {"--by", "line"}).rows.at(0);
  EXPECT_TRUE(Matches(top.name, "*places.c:" + std::to_string(line) + "*")) << top.name;
  EXPECT_GT(top.self_s, 0.9 * run.folded.Seconds()) << kStatistical;
}

TEST(Names, ARecordingOpensWithoutItsBinary) {
  REQUIRE_BPF();
  const TempDir dir;
  CopyFile(Program("split"), dir / "split");
  const Recorded run({dir / "split", "0.4"});
  ASSERT_EQ(unlink((dir / "split").c_str()), 0);
  EXPECT_GT(ReadReport(run.recording).Sum("HotThree").total_s, 0.2) << kStatistical;
  MustRun({Isoprof(), "export", run.recording, "-o", dir / "again.folded"});
  EXPECT_EQ(ReadFile(dir / "again.folded"), ReadFile(run.dir / "profile.folded"));
}

TEST_P(Places, ABinaryThatWasReplacedKeepsItsOwnNames) {
  const TempDir dir;
  CopyFile(Program("split"), dir / "target");
  CopyFile(Program("places"), dir / "other");
  const Folded folded =
      Recorded({"sh", "-c", "exec 3<target; mv other target; exec /proc/self/fd/3 0.4"},
               {"--backend", GetParam()}, {.folder = dir.path()})
          .folded;
  EXPECT_GT(folded.Share("Hot*"), 0.9) << kStatistical << folded.Heaviest();
}

TEST(Names, AReplacedBinaryKeepsItsOwn) {
  REQUIRE_BPF();
  const TempDir dir;
  CopyFile(Program("split"), dir / "target");
  const Process target({dir / "target", "100"});
  ASSERT_EQ(unlink((dir / "target").c_str()), 0);
  CopyFile(Program("places"), dir / "target");
  MustRun({Isoprof(), "record", "-o", dir / "out.folded", "-d", "500ms", "-p",
           std::to_string(target.pid())});
  const Folded folded = ReadFolded(dir / "out.folded");
  EXPECT_GT(folded.Share([](const FoldedStack& stack) {
    return stack.HasCalls({"main", "Hot*"});
  }),
            0.9)
      << kStatistical << folded.Heaviest();
}

}  // namespace
}  // namespace isoprof::test
