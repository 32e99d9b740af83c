// Files that change, block or are too many cost names, and never give wrong ones.
#include <sstream>

#include "recorder/loaded_module.h"
#include "symbols/open/open_binary.h"
#include "tests/replay/shell.h"

namespace isoprof {
namespace {

TEST(ReplayedFiles, OneThatIsOverwrittenBeforeItIsOpenedHasNoNames) {
  EXPECT_EQ(Replayed(R"(
    map 1 2000 /plugin
    sample 1 1 2010 1010
    write /plugin other
    map 1 2000 /plugin
    sample 1 1 2010 1010
  )"),
            R"(
1 sh/sh: sh plugin+0x10
1 sh/sh: sh other
note: no names or unwind rules: /plugin was overwritten or touched before it could be read
)");
}

TEST(ReplayedFiles, OneThatIsOverwrittenWhileItIsOpenKeepsOnlyItsOldNames) {
  Replay replay;
  replay.Run(kShell).Run("map 1 2000 /plugin\n sample 1 1 2010 1010\n round");
  replay.pipeline().context().symbolizer.DeliverAll();
  EXPECT_EQ(replay.Run("sample 1 1 2020 1010\n write /plugin other").Result(), R"(
1 sh/sh: sh plugin
1 sh/sh: sh plugin+0x20
note: no names: /plugin was overwritten or touched while it was in use
)");
}

TEST(ReplayedFiles, WaitToBeNamedUntilACpuIsFreeOrTheyMayBeOverwritten) {
  const auto waiting = [](size_t cpus, const std::string& then) {
    Replay replay;
    Symbolizer& symbolizer = replay.pipeline().context().symbolizer;
    symbolizer.YieldUntil(INT64_MAX, cpus);
    // Deliveries are paced, and this one keeps the rounds from making any.
    const int64_t later_ns = MonotonicNow() + 3600 * kSecond;
    symbolizer.Deliver(later_ns);
    replay.Run(kShell).Run("map 1 2000 /usr/lib/libc\n sample 1 1 2010 1010\n round").Run(then);
    symbolizer.Deliver(later_ns + kSecond);
    return symbolizer.modules_to_ask();
  };
  EXPECT_EQ(waiting(1, "round"), 2);
  EXPECT_EQ(waiting(2, "round"), 0);
  EXPECT_EQ(waiting(1, "exit 1\n round"), 1);
  EXPECT_EQ(waiting(1, "exec 1 other\n round"), 1);
}

TEST(ReplayedFiles, TwoThatTakeTurnsAtOneAddressAreLookedAtAFewTimesARound) {
  std::string script;
  std::string expected = "\n";
  for (int turn = 0; turn < 500; ++turn) {
    script += "map 1 2000 /a\n sample 1 1 2010 1010\n map 1 2000 /b\n sample 1 1 2010 1010\n";
    expected += "1 sh/sh: sh a\n1 sh/sh: sh b\n";
  }
  Replay replay;
  replay.Run(kShell).Run(script).Run("round");
  replay.pipeline().context().symbolizer.DeliverAll();
  EXPECT_EQ(replay.Run("write /a other\n map 1 2000 /a\n sample 1 1 2010 1010").Result(),
            expected + "1 sh/sh: sh other\n");
  EXPECT_LT(replay.machine().looks_at_files, 30);
}

TEST(ReplayedFiles, OneThatBlocksCostsOnlyItsOwnProcessItsNames) {
  EXPECT_EQ(Replayed(R"(
    fork 1 2
    round
    stick /nfs
    map 2 2000 /nfs
    sample 2 2 2010 1010
    map 1 2000 /local
    sample 1 1 2010 1010
  )"),
            R"(
2 sh/sh: [truncated] [unknown]
1 sh/sh: sh local
truncated.file_not_read: 1
note: some stacks are cut short, since /nfs could not be read in time
)");
}

TEST(ReplayedFiles, TheOthersSamplesDoNotWaitForOneThatBlocks) {
  Replay replay;
  replay.Run(kShell).Run(R"(
    fork 1 2
    sample 1 1 1010
    round
    stick /nfs
    map 2 2000 /nfs
    sample 2 2 2010
    sample 1 1 1010
    round
  )");
  EXPECT_EQ(replay.pipeline().progress().samples, 2);
  replay.machine().Unstick();
  EXPECT_EQ(replay.Result(), "\n1 sh/sh: sh\n2 sh/sh: nfs\n1 sh/sh: sh\n");
}

TEST(ReplayedFiles, CapturesThatWaitTakeBoundedMemory) {
  Replay replay;
  replay.Run(kShell).Run("round\n stick /nfs\n map 1 2000 /nfs\n round");
  const std::vector<char> stack(1 << 20);
  Capture capture{{.pid = 1, .tid = 1, .arch = 1, .pc = 0x2010}, stack};
  for (int i = 0; i < 200; ++i) {
    replay.pipeline().OnCapture(capture);
    ASSERT_LE(replay.pipeline().context().held_bytes, 24 << 20);
  }
  replay.Result();
  EXPECT_EQ(replay.pipeline().progress().samples, 200);
}

TEST(ReplayedFiles, ThousandsKeepTheirNamesWithinTheBudgetAndLinearWork) {
  constexpr int kLibraries = 3000;
  std::ostringstream maps;
  std::ostringstream samples;
  std::string expected = "\n";
  for (int i = 0; i < kLibraries; ++i) {
    const int start = 0x10000 + i * 0x1000;
    maps << "map 1 " << std::hex << start << std::dec << " /lib" << i << "\n";
    samples << "sample 1 1 " << std::hex << start + 0x10 << "\n";
    expected += "1 sh/sh: lib" + std::to_string(i) + "\n";
  }
  Replay replay;
  EXPECT_EQ(replay.Run(kShell).Run(maps.str()).Run("round").Run(samples.str()).Result(), expected);
  // A few more are open while errands read them.
  EXPECT_LE(replay.machine().most_open_binaries, 512 + 8);
  // For the mapping, for the rule and for the name.
  EXPECT_LE(replay.machine().openings, 3 * kLibraries + 8);
}

TEST(ClosedModule, IsOpenedThroughAProcessThatLastsWhenTheNewestHasGone) {
  const auto open = [] {
    return OpenedBinary{std::move(*OpenBinary(std::move(*File::Open("/proc/self/exe")), "self",
                                              [](const std::string&) { return Error{}; }))};
  };
  LoadedModule module("self", open());
  const LoadedModule::Opener gone{[](LoadedModule&) { return Error{"gone"}; },
                                  [] { return false; }};
  const LoadedModule::Opener lasting{[&](LoadedModule&) { return open(); }, [] { return true; }};
  for (const auto& opener : {gone, gone, lasting, gone, gone, gone}) module.AddOpener(opener);
  module.Close();
  EXPECT_FALSE(module.ReadFacts(0).is_unread) << module.trouble();
}

}  // namespace
}  // namespace isoprof
