// Names stay right when libraries are very many, are overwritten, or are swapped unseen.
#include <gmock/gmock.h>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// All such libraries have the same layout, and differ in the name of the function that works.
std::string BuildLibrary(const TempDir& dir, const std::string& function) {
  std::string path = dir / (function + ".so");
  MustRun({"cc", "-O1", "-shared", "-fPIC", "-DNAME=" + function, "-xc", "-", "-o", path},
          {.input = R"(#include <time.h>
static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}
__attribute__((noinline)) void NAME(double seconds) {
  for (const double end = Now() + seconds; Now() < end;)
    for (volatile int i = 0; i < 50000; ++i) {}
}
void Run(double seconds) { NAME(seconds); }
)"});
  return path;
}

TEST(Libraries, ThatAreSwappedWhileRecordsAreLostNeverGetTheOthersName) {
  REQUIRE_BPF();
  const TempDir dir;
  const Recorded run(
      {Program("loader"), "swap", BuildLibrary(dir, "InA"), BuildLibrary(dir, "InB")});
  EXPECT_THAT(run.outcome.err, HasSubstr("mappings.lost_and_read_again"));
  EXPECT_THAT(run.outcome.err, HasSubstr("truncated.changes_lost"));
  // InA ran for 0.2 s. InB ran for 0.5 s within the gap, and as long after it.
  EXPECT_GT(run.folded.With("InA").Seconds(), 0);
  EXPECT_LT(run.folded.With("InA").Seconds(), 0.4);
  EXPECT_GT(run.folded.With("InB").Seconds(), 0);
  EXPECT_GT(run.folded.With("[unknown]").Seconds(), 0.3);
}

TEST(Libraries, OfFiveHundredProcessesThatStartTogetherHaveEveryNameIn1024Descriptors) {
  REQUIRE_BPF();
  const TempDir dir;
  const std::string bytes = ReadFile(BuildLibrary(dir, "InA"));
  for (int i = 0; i < 5000; ++i) WriteFile(dir / (std::to_string(i) + ".so"), bytes);
  const Outcome outcome =
      MustRun({"prlimit", "--nofile=1024:1024", Isoprof(), "record", "-o", dir / "out.isoprof",
               "-o", dir / "out.folded", "--", Program("loader"), "crowd", "500", dir.path()});
  EXPECT_THAT(outcome.err, Not(HasSubstr("lost_and_read_again")));
  EXPECT_THAT(outcome.err, Not(HasSubstr("file_not_read")));
  EXPECT_THAT(outcome.err, Not(HasSubstr("no names")));
  // A sanitized recorder is too slow to keep up with so many.
  if (!kSanitized) {
    const Report report = ReadReport(dir / "out.isoprof");
    EXPECT_LE(report.lost, TicksLostToHost(report));
  }
  const Folded folded = ReadFolded(dir / "out.folded");
  EXPECT_GT(folded.With("InA (*.so)").Seconds(), 1);
  EXPECT_EQ(folded.With("InA (*.so)").Share("_start"), 1);
  EXPECT_EQ(folded.With("Run*").Share("[unknown]"), 0);
}

class OverwrittenLibrary : public BothBackends {};
ON_BOTH_BACKENDS(OverwrittenLibrary);

// Each pause lets the recorder get to another step before the file changes.
TEST_P(OverwrittenLibrary, NeverGivesTheNewFilesNames) {
  const TempDir dir;
  const Recorded run({"sh", "-c", R"(
    for pause in 0 0.005 0.02 0.1 0 0.005 0.02 0.1 stall stall; do
      cp -p "$1" lib.so
      [ $pause != stall ] || kill -STOP $PPID
      "$0" run 0.03 ./lib.so
      [ $pause = stall ] || sleep $pause
      cp -p "$2" lib.so
      kill -CONT $PPID
      sleep 0.07
    done)",
                      Program("loader"), BuildLibrary(dir, "InA"), BuildLibrary(dir, "InB")},
                     {"--backend", GetParam()}, {.folder = dir.path()});
  EXPECT_GT(run.folded.With("InA").Seconds(), 0) << run.outcome.err;
  EXPECT_EQ(run.folded.With("InB").Seconds(), 0) << run.folded.With("InB").Heaviest();
}

}  // namespace
}  // namespace isoprof::test
