// How `export` treats its files.
#include <signal.h>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

TEST(ExportCommand, StopSignalLeavesTheFolderAsItWas) {
  REQUIRE_BPF();
  const Recorded recorded({"true"});
  const TempDir dir;
  WriteFile(dir / "a.json", "older");
  // The signal stays pending until isoprof catches signals, just before it writes.
  const Outcome outcome =
      RunCommand({"env", "--block-signal=TERM", "sh", "-c", R"(kill $$; exec "$@")", "sh",
                  Isoprof(), "export", recorded.recording, "-o", "a.json", "-o", "b.json.gz"},
                 {.folder = dir.path()});
  EXPECT_EQ(outcome.code, 128 + SIGTERM) << outcome.err;
  EXPECT_EQ(dir.List(), Words{"a.json"});
  EXPECT_EQ(ReadFile(dir / "a.json"), "older");
}

TEST(ExportCommand, AFilterThatMatchesNothingListsWhatThereIsAndWritesNoFile) {
  REQUIRE_BPF();
  const Recorded recorded({Program("split"), "0.1"});
  const TempDir dir;
  for (const char* name : {"a.isoprof", "a.json", "a.json.gz", "a.pftrace", "a.pb.gz", "a.pprof",
                           "a.folded", "a.html"}) {
    const Outcome outcome = RunCommand(
        {Isoprof(), "export", recorded.recording, "-o", dir / name, "--thread", "nobody"});
    EXPECT_EQ(outcome.code, 1) << name;
    EXPECT_NE(outcome.err.find("--thread 'nobody' matches nothing; there are: split_program ("),
              std::string::npos)
        << outcome.err;
  }
  EXPECT_EQ(dir.List(), Words{});
}

}  // namespace
}  // namespace isoprof::test
