// Each sample is named for its own moment, when the backend loses nothing.
#include <fmt/format.h>

#include "tests/replay/shell.h"
#include "tests/support/record_log.h"

namespace isoprof {
namespace {

TEST(Replay, AChildHasItsParentsCodeAsOfTheFork) {
  EXPECT_EQ(Replayed(R"(
    sample 1 1 9010 1010
    map 1 2000 /before
    name 1 1 renamed
    fork 1 2
    map 1 2000 /after
    sample 2 2 2010 1010
    sample 1 1 2010 1010
  )"),
            R"(
1 renamed/renamed: sh libc
2 renamed/renamed: sh before
1 renamed/renamed: sh after
)");
}

TEST(Replay, AnExecEndsTheCodeAndTheName) {
  EXPECT_EQ(Replayed(R"(
    fork 1 2
    sample 2 2 9010 1010
    exec 2 ls
    map 2 1000 /ls
    sample 2 2 1010
    sample 2 2 9010
    exit 2
  )"),
            R"(
2 sh/sh: sh libc
2 ls/ls: ls
2 ls/ls: [truncated]
truncated.not_code: 1
)");
}

TEST(Replay, APidThatIsUsedAgainStartsAfresh) {
  EXPECT_EQ(Replayed(R"(
    fork 1 2
    exec 2 ls
    map 2 1000 /ls
    vm 2 first
    round
    sample 2 2 1010
    exit 2
    fork 1 2
    sample 2 2 1010
    exit 2
    stranger 2 other
    map 2 1000 /other
  )"),
            R"(
2 ls/ls [first]: ls
2 sh/sh: sh
)");
}

TEST(Replay, ThreadsTakeTheirCreatorsNameAndKeepTheLast) {
  EXPECT_EQ(Replayed(R"(
    thread 1 5
    name 1 5 pool
    thread 1 6 5
    sample 1 5 1010
    sample 1 6 1010
    name 1 5 worker
    exit 1 5
  )"),
            R"(
1 sh/worker: sh
1 sh/pool: sh
)");
}

TEST(Replay, LibrariesThatTakeTurnsAtOneAddressKeepTheirOwnSamples) {
  EXPECT_EQ(Replayed(R"(
    map 1 2000 /a
    sample 1 1 2010 1010
    map 1 2000 /b
    sample 1 1 2010 1010
    round
    map 1 2000 /a
    sample 1 1 2010 1010
    map 1 2000 ""
    sample 1 1 2010 1010
    unmap 1 2000
  )"),
            R"(
1 sh/sh: sh a
1 sh/sh: sh b
1 sh/sh: sh a
1 sh/sh: sh [unknown]
)");
}

TEST(Replay, AVmThatStartsLateHasItsIsolateFromItsFirstSample) {
  EXPECT_EQ(Replayed(R"(
    sample 1 1 1010
    vm 1 page
    sample 1 1 1010
    round
    event 1
    sample 1 1 1010
  )"),
            R"(
1 sh/sh: sh
1 sh/sh [page]: sh
1 sh/sh [page]: sh
events: 1
)");
}

TEST(Replay, AVmThatEndsBeforeItIsFoundIsCounted) {
  EXPECT_EQ(Replayed(R"(
    fork 1 2
    vm 2 page
    sample 2 2 1010
    exit 2
  )"),
            R"(
2 sh/sh: sh
samples.isolate_unknown: 1
)");
}

TEST(Replay, AnIsolateWhoseEntryIsReusedBeforeItIsReadIsCounted) {
  Replay replay;
  replay.Run(kShell).Run("vm 1 brief\n round\n sample 1 1 1010");
  const Machine::Process& process = replay.machine().processes.at(1);
  IsolateTable& isolates = process.vm->isolates;
  isolates.Destroy(process.isolate);
  for (int i = 0; i < 3 * ISOPROF_REUSE_DELAY; ++i) isolates.Destroy(isolates.Create("later"));
  EXPECT_EQ(replay.Result(), R"(
1 sh/sh [[unknown isolate]]: sh
isolates.name_lost: 1
)");
}

TEST(Replay, AVmThatHandsItsRegionOverKeepsAllThoughItHasEnded) {
  EXPECT_EQ(Replayed(R"(
    fork 1 2
    vm 2 page
    handover 2
    event 2
    sample 2 2 1010
    exit 2
  )"),
            R"(
2 sh/sh [page]: sh
events: 1
)");
}

TEST(Replay, ARegionFromAStrangerIsRefused) {
  EXPECT_EQ(Replayed(R"(
    stranger 7 other
    vm 7 page
    handover 7
    event 7
  )"),
            "\n");
}

TEST(Replay, CodeThatTheFallbackDoesNotTellOfIsLookedFor) {
  EXPECT_EQ(Replayed(R"(
    -map 1 2000 /quiet
    sample 1 1 2010 1010
    round
    sample 1 1 5010
  )",
                     Replay::Source::kTellsSome),
            R"(
1 sh/sh: sh quiet
1 sh/sh: [truncated]
truncated.not_code: 1
)");
}

TEST(Replay, IdsAreDefinedAgainInEachGeneration) {
  Log log;
  Replay replay(Replay::Source::kTellsAll, &log);
  replay.Run(kShell).Run("vm 1 page\n sample 1 1 9010 1010\n round");
  replay.pipeline().context().symbolizer.DeliverAll();
  replay.pipeline().context().tables.Forget();
  log.records.clear();
  replay.Run("sample 1 1 9010 1010\n round");
  const auto count = [&](const std::string& kind) {
    return std::ranges::count_if(
        log.records, [&](const std::string& line) { return line.starts_with(kind + " "); });
  };
  EXPECT_EQ(count("thread"), 1);
  EXPECT_EQ(count("isolate"), 1);
  EXPECT_EQ(count("module"), 2);
  EXPECT_EQ(count("stack"), 2);
}

TEST(Replay, RulesThatNoSampleHasNeededForGenerationsAreDropped) {
  Log log;
  Replay replay(Replay::Source::kTellsAll, &log);
  replay.Run(kShell).Run("map 1 100000 /large 200000");
  const auto lookups_for = [&](int first, int count) {
    const size_t before = replay.machine().quick_lookups;
    for (int at = first; at < first + count; ++at)
      replay.Run(fmt::format("sample 1 1 {:x} 1010", 0x100000 + at));
    replay.Run("round");
    return replay.machine().quick_lookups - before;
  };
  for (int generation = 1; generation < 8; ++generation) {
    lookups_for(0, 10);
    lookups_for(1000 * generation, 1000);
    replay.pipeline().context().tables.Forget();
  }
  EXPECT_EQ(lookups_for(0, 10), 0U);
  EXPECT_EQ(lookups_for(1000, 10), 10U);
}

TEST(Replay, NotesHaveNoCapAndComeAgainOnlyWhereTheyConcern) {
  Log log;
  Replay replay(Replay::Source::kTellsAll, &log);
  Pipeline& pipeline = replay.pipeline();
  pipeline.OnLastingNote("the rate is clamped");
  for (int i = 0; i < 2000; ++i) pipeline.OnNote("note " + std::to_string(i % 1000));
  EXPECT_EQ(log.notes.size(), 1001);
  log.notes.clear();
  pipeline.context().tables.Forget();
  pipeline.OnNote("note 7");
  EXPECT_EQ(log.notes, Lines({"the rate is clamped", "note 7"}));
}

}  // namespace
}  // namespace isoprof
