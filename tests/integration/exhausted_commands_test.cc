// A command that runs out of memory or disk says so, exits with its usual failure code, and leaves
// no file behind.
#include <gmock/gmock.h>

#include <cstdio>
#include <stdexcept>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

const Words kExtensions = {".isoprof", ".json",   ".json.gz", ".pftrace",
                           ".pb.gz",   ".folded", ".html"};
constexpr int kLoaderFailed = 127;

class ExhaustedCommands : public testing::Test {
 protected:
  static Outcome RunWithin(int kilobytes, const Words& arguments) {
    return RunCommand(Words{"prlimit", "--as=" + std::to_string(kilobytes * 1024L), Isoprof()} +
                      arguments);
  }

  // The least address space in which isoprof gets as far as its arguments, to within 16 KB.
  static int LeastKilobytes() {
    int too_little = 1 << 10;
    int enough = 1 << 20;
    while (enough - too_little > 16) {
      const int middle = (too_little + enough) / 2;
      (RunWithin(middle, {"--version"}).code == 0 ? enough : too_little) = middle;
    }
    return enough;
  }

  // Gives the command ever more memory, and returns its outcome once it has enough.
  Outcome RunUntilItFits(int kilobytes, const Words& arguments) {
    for (int failures = 0; failures < 1000; ++failures, kilobytes += 96) {
      Outcome outcome = RunWithin(kilobytes, arguments);
      if (outcome.code == 0) return outcome;
      if (outcome.code == kLoaderFailed) continue;
      EXPECT_EQ(outcome.code, 1) << kilobytes << " KB: " << outcome.err;
      EXPECT_THAT(outcome.err, HasSubstr("memory")) << kilobytes << " KB";
      EXPECT_THAT(outcome.out, IsEmpty());
      EXPECT_THAT(out_.List(), IsEmpty()) << kilobytes << " KB";
      ++failures_;
    }
    throw std::runtime_error("the command fails whatever its memory");
  }

  // Runs a script in which $1 is a full file system, and lists that afterwards.
  Outcome RunOnFullDisk(const std::string& script) const {
    const std::string prologue =
        "mount -t tmpfs -o size=4k none $1 && head -c 4096 /dev/zero >$1/older.json || exit 99; ";
    return RunCommand({"unshare", "--mount", "sh", "-c",
                       prologue + script + "; code=$?; cd $1; wc -c *; exit $code", Isoprof(),
                       out_.path(), recorded_.recording});
  }

  const Recorded recorded_{{Program("split"), "0.1"}, {"--backend", "fallback"}};
  const TempDir out_;
  int failures_ = 0;
};

TEST_F(ExhaustedCommands, ReportAndDiffFailOrAreWholeWhateverTheirMemory) {
  const std::string& in = recorded_.recording;
  const int start = LeastKilobytes() - 400;
  for (const Words& arguments : {Words{"report", in, "--tree", "--json"}, {"diff", in, in}}) {
    EXPECT_EQ(RunUntilItFits(start, arguments).out, MustRun(Words{Isoprof()} + arguments).out);
  }
  RunUntilItFits(start, {"diff", in, in, "-o", out_ / "diff.html"});
  EXPECT_GT(failures_, 0);
}

TEST_F(ExhaustedCommands, ExportFailsOrIsWholeWhateverItsMemory) {
  const int start = LeastKilobytes();
  const TempDir whole;
  for (const std::string& extension : kExtensions) {
    SCOPED_TRACE(extension);
    const std::string name = "out" + extension;
    MustRun({Isoprof(), "export", recorded_.recording, "-o", whole / name});
    RunUntilItFits(start, {"export", recorded_.recording, "-o", out_ / name});
    EXPECT_EQ(ReadFile(out_ / name), ReadFile(whole / name));
    std::remove((out_ / name).c_str());
  }
  EXPECT_GT(failures_, 0);
}

TEST_F(ExhaustedCommands, RecordFailsWithItsOwnCode) {
  const Outcome outcome =
      RunWithin(LeastKilobytes() + 200,
                {"record", "--backend", "fallback", "-o", out_ / "out.isoprof", "--", "true"});
  EXPECT_EQ(outcome.code, 125) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("memory"));
}

TEST_F(ExhaustedCommands, AFullDiskIsNamedAndKeepsItsOlderFile) {
  REQUIRE_ROOT();
  REQUIRE_NAMESPACES();
  Words scripts = {"$0 report $2 >>$1/older.json", "$0 report $2 --json >>$1/older.json",
                   "$0 diff $2 $2 >>$1/older.json", "$0 diff $2 $2 -o $1/diff.html",
                   "$0 doctor >>$1/older.json"};
  for (const std::string& extension : kExtensions) {
    scripts.push_back("$0 export $2 -o $1/older" + extension);
  }
  for (const std::string& script : scripts) {
    const Outcome outcome = RunOnFullDisk(script);
    EXPECT_EQ(outcome.code, 1) << script << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("No space left on device")) << script;
    EXPECT_EQ(outcome.out, "4096 older.json\n") << script;
  }
}

}  // namespace
}  // namespace isoprof::test
