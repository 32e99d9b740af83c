// A command that runs out of memory or disk says so, exits with its usual failure code, and leaves
// no file behind.
#include <gmock/gmock.h>

#include <stdexcept>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

const Words kExtensions = {".isoprof", ".json",   ".json.gz", ".pftrace",
                           ".pb.gz",   ".folded", ".html"};
constexpr int kLoaderFailed = 127;

Recorded SmallRecording() { return Recorded({Program("split"), "0.1"}, {"--backend", "fallback"}); }

Outcome RunWithin(int64_t kilobytes, const Words& arguments, const RunOptions& options = {}) {
  return RunCommand(
      Words{"prlimit", "--as=" + std::to_string(kilobytes << 10), Isoprof()} + arguments, options);
}

// The least address space in which isoprof prints its version, to within 16 KB.
int LeastKilobytes() {
  int too_little = 1 << 10;
  int enough = 1 << 20;
  while (enough - too_little > 16) {
    const int middle = (too_little + enough) / 2;
    // With too little for the loader, the kernel ends the process with SIGSEGV.
    (RunWithin(middle, {"--version"}, {.may_crash = true}).code == 0 ? enough : too_little) =
        middle;
  }
  return enough;
}

// Gives the command ever more memory, and returns its outcome once it has enough. Until then it
// must fail cleanly, and leave `folder` empty.
Outcome RunUntilItFits(const Words& arguments, const TempDir& folder) {
  static const int start = LeastKilobytes() - 256;
  for (int failures = 0, kilobytes = start; failures < 1000; kilobytes += 64) {
    Outcome outcome = RunWithin(kilobytes, arguments);
    if (outcome.code == kLoaderFailed && kilobytes < start + 256) continue;
    if (outcome.code == 0) {
      EXPECT_GT(failures, 0);
      return outcome;
    }
    ++failures;
    EXPECT_EQ(outcome.code, 1) << kilobytes << " KB: " << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("memory")) << kilobytes << " KB";
    EXPECT_THAT(outcome.out, IsEmpty());
    EXPECT_THAT(folder.List(), IsEmpty()) << kilobytes << " KB";
  }
  throw std::runtime_error("the command fails whatever its memory");
}

// A sanitizer cannot start under such limits, and the suite Footprint is not run with one.
TEST(Footprint, ReportAndDiffFailOrAreWholeUnderAnyLimit) {
  const Recorded recorded = SmallRecording();
  const std::string& in = recorded.recording;
  const TempDir out;
  for (const Words& arguments : {Words{"report", in, "--tree", "--json"}, {"diff", in, in}}) {
    EXPECT_EQ(RunUntilItFits(arguments, out).out, MustRun(Words{Isoprof()} + arguments).out);
  }
  RunUntilItFits({"diff", in, in, "-o", out / "diff.html"}, out);
}

TEST(Footprint, ExportFailsOrIsWholeUnderAnyLimit) {
  const Recorded recorded = SmallRecording();
  for (const std::string& extension : kExtensions) {
    SCOPED_TRACE(extension);
    const std::string name = "out" + extension;
    const TempDir whole;
    const TempDir out;
    MustRun({Isoprof(), "export", recorded.recording, "-o", whole / name});
    RunUntilItFits({"export", recorded.recording, "-o", out / name}, out);
    EXPECT_EQ(ReadFile(out / name), ReadFile(whole / name));
  }
}

TEST(Footprint, RecordAndDoctorSayThatTheLimitLeavesNoRoomForAThread) {
  const int kilobytes = LeastKilobytes() + 200;
  const TempDir out;
  const Outcome record = RunWithin(
      kilobytes, {"record", "--backend", "fallback", "-o", out / "out.isoprof", "--", "true"});
  EXPECT_EQ(record.code, 125) << record.err;
  EXPECT_THAT(record.err, HasSubstr("memory"));
  EXPECT_THAT(out.List(), IsEmpty());
  // Only the check for BPF needs a thread.
  const Outcome doctor = RunWithin(kilobytes, {"doctor"});
  if (doctor.code == 0) return;
  EXPECT_EQ(doctor.code, 1);
  EXPECT_THAT(doctor.out + doctor.err, HasSubstr("memory"));
}

TEST(Footprint, DoctorBlamesMemoryWhenLibbpfHasNoRoomForTheKernelsTypes) {
  REQUIRE_BPF();
  const int least = LeastKilobytes();
  for (int kilobytes = least + 2000; kilobytes < least + 16'000; kilobytes += 2000) {
    const Outcome doctor = RunWithin(kilobytes, {"doctor"});
    EXPECT_THAT(doctor.out + doctor.err, HasSubstr("memory")) << kilobytes << " KB";
  }
}

TEST(FullDisk, IsNamedByEachCommandAndKeepsItsOlderFile) {
  REQUIRE_ROOT();
  REQUIRE_NAMESPACES();
  const Recorded recorded = SmallRecording();
  // In these, $0 is isoprof, $1 is a folder on the full disk, and $2 is the recording.
  Words commands = {"$0 report $2 >>$1/older.json", "$0 report $2 --json >>$1/older.json",
                    "$0 diff $2 $2 >>$1/older.json", "$0 diff $2 $2 -o $1/diff.html",
                    "$0 doctor >>$1/older.json"};
  for (const std::string& extension : kExtensions) {
    commands.push_back("$0 export $2 -o $1/older" + extension);
  }
  for (const std::string& command : commands) {
    const TempDir disk;
    const std::string script =
        "mount -t tmpfs -o size=4k none $1 && head -c 4096 /dev/zero >$1/older.json || exit 99; " +
        command + "; code=$?; cd $1; wc -c *; exit $code";
    const Outcome outcome = RunCommand(
        {"unshare", "--mount", "sh", "-c", script, Isoprof(), disk.path(), recorded.recording});
    EXPECT_EQ(outcome.code, 1) << command << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("No space left on device")) << command;
    EXPECT_EQ(outcome.out, "4096 older.json\n") << command;
  }
}

}  // namespace
}  // namespace isoprof::test
