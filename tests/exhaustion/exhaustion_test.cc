// ISOPROF_TEST_PLACES is how many of the places that allocate each sweep tries. A large number
// tries them all.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <cstdlib>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::AnyOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr char kNoMemory[] = "out of memory|Cannot allocate memory|Resource temporarily unavail";

// Spread evenly over all that there are.
std::vector<std::string> PlacesToTry(const std::string& printed) {
  const char* setting = std::getenv("ISOPROF_TEST_PLACES");
  const auto places = static_cast<int>(Printed(printed, "places"));
  EXPECT_GT(places, 100);
  const int count = std::min(places, setting ? std::atoi(setting) : 8);
  std::vector<std::string> chosen;
  for (int i = 0; i < count; ++i)
    chosen.push_back(std::to_string((2 * i + 1) * places / count / 2));
  return chosen;
}

// Opens each file that has its final name, and each that `said` promises. Returns how many it
// promises.
int ExpectFilesOpen(const TempDir& dir, const std::string& said) {
  int promised = 0;
  for (size_t at = 0; (at = said.find("was recorded is in ", at)) != said.npos; ++promised) {
    at = said.find(" in ", at) + 4;
    const std::string path = said.substr(at, said.find(", which", at) - at);
    EXPECT_EQ(RunCommand({Isoprof(), "report", path}, {.folder = dir.path()}).code, 0) << said;
  }
  for (const std::string& name : dir.List()) {
    if (name.ends_with(".json")) {
      EXPECT_THAT(ReadFile(dir / name), ContainsRegex("[]}]\\s*$")) << name;
    }
    if (!name.ends_with(".isoprof") || name.starts_with("fed")) continue;
    EXPECT_THAT(MustRun({Isoprof(), "report", dir / name}).out, Not(HasSubstr("cut off"))) << name;
  }
  return promised;
}

class StarvedHost : public BothBackends {
 protected:
  // The host must end by itself, and find the library in working order afterwards.
  static std::string Survive(const std::string& recorder, const std::string& how,
                             const std::string& amount) {
    SCOPED_TRACE(recorder + " " + how + " " + amount);
    const TempDir dir;
    const Outcome outcome =
        RunCommand({Program("starved_host"), Library(), recorder, how, amount},
                   {.env = {{"ISOPROF_BACKEND", GetParam()}}, .folder = dir.path()});
    EXPECT_EQ(outcome.code, 0) << outcome.out << outcome.err;
    ExpectFilesOpen(dir, outcome.out);
    return outcome.out;
  }
};

ON_BOTH_BACKENDS(StarvedHost);

TEST_P(StarvedHost, SurvivesAllocationsThatFail) {
  for (const char* recorder : {"ring", "stream"}) {
    const std::string fed = Survive(recorder, "once", "-1");
    EXPECT_THAT(fed, Not(HasSubstr("failed")));
    for (const std::string& place : PlacesToTry(fed)) {
      Survive(recorder, "once", place);
      const std::string out = Survive(recorder, "for-good", place);
      if (out.find("failed") != out.npos) {
        EXPECT_THAT(out, ContainsRegex(kNoMemory)) << recorder << " " << place;
      }
    }
  }
}

TEST_P(StarvedHost, SurvivesALimitOnItsAddressSpace) {
  EXPECT_THAT(Survive("ring", "spare-kb", "0"), ContainsRegex(kNoMemory));
  for (const char* spare_kb : {"100", "1000", "4000", "16000"})
    Survive("ring", "spare-kb", spare_kb);
  Survive("endless", "spare-kb", "500");
}

TEST_P(StarvedHost, SurvivesALimitOnItsFiles) {
  EXPECT_THAT(Survive("ring", "file-bytes", "100"), ContainsRegex("failed write: .*too large"));
  for (const char* recorder : {"endless", "stream"})
    EXPECT_THAT(Survive(recorder, "file-bytes", "200"), ContainsRegex("failed stop: .*too large"));
}

class StarvedRecorder : public BothBackends {
 protected:
  static Words Record(const Words& rest) {
    return Words{Isoprof(), "record", "--backend", GetParam()} + rest;
  }

  static Outcome Starve(const Words& options, const std::string& setting) {
    SCOPED_TRACE(testing::PrintToString(options) + " " + setting);
    const TempDir dir;
    const Words command = {"sh", "-c", "echo began; \"$0\" 0.12 >/dev/null; echo ended; exit 7",
                           Program("split")};
    const Outcome outcome = RunCommand(
        Record(Words{"--max-depth=1", "-o", "a.isoprof", "-o", "a.json"} + options + command),
        {.env = {{"LD_PRELOAD", Program("starve_recorder")}, {"STARVE", setting}},
         .folder = dir.path()});
    EXPECT_THAT(outcome.out, AnyOf("", "began\nended\n")) << "the command was not waited for";
    if (outcome.code == 125) {
      EXPECT_THAT(outcome.err, ContainsRegex(kNoMemory));
    } else {
      EXPECT_EQ(outcome.code, 7) << outcome.err;
      EXPECT_THAT(dir.List(), testing::Contains(testing::EndsWith(".json")));
    }
    ExpectFilesOpen(dir, outcome.err);
    return outcome;
  }
};

ON_BOTH_BACKENDS(StarvedRecorder);

TEST_P(StarvedRecorder, NamesTheCauseWhereverAnAllocationFails) {
  int for_good = 0;
  for (const Words& options : {Words{}, Words{"--rotate=100ms"}, Words{"--keep-last=1s"}}) {
    const Outcome fed = Starve(options, "-1 0");
    EXPECT_EQ(fed.code, 7);
    int failures = 0;
    for (const std::string& place : PlacesToTry(fed.err))
      failures += Starve(options, place + (++for_good % 2 ? " 1" : " 0")).code == 125;
    EXPECT_GT(failures, 0);
    ++for_good;
  }
}

// Attaching is among the first places, and must not take a lack of memory for the command's end.
TEST_P(StarvedRecorder, NamesTheCauseWhileItAttaches) {
  for (int place = 44; place < 60; ++place) Starve({}, std::to_string(place) + " 0");
}

TEST_P(StarvedRecorder, KeepsWhatItHasWhenItsAddressSpaceIsFull) {
  const TempDir dir;
  Process record(Record({"-o", "a.isoprof", "-o", "a.json", "sh", "-c",
                         "\"$0\" 1000 2; echo survived", Program("branching")}),
                 {.folder = dir.path()});
  ASSERT_TRUE(WaitUntil([&] { return FileSize(dir / "a.isoprof.partial") > 100'000; }));
  const rlimit full{1 << 20, 1 << 20};
  ASSERT_EQ(prlimit(record.pid(), RLIMIT_AS, &full, nullptr), 0);
  const Outcome outcome = record.Wait();
  EXPECT_EQ(outcome.code, 125);
  EXPECT_EQ(outcome.out, "survived\n");
  EXPECT_THAT(outcome.err, HasSubstr("out of memory"));
  EXPECT_EQ(ExpectFilesOpen(dir, outcome.err), 1) << outcome.err;
}

TEST_P(StarvedRecorder, PromisesNoEmptyFileOnAFullDisk) {
  REQUIRE_NAMESPACES();
  const TempDir dir;
  const std::string script = R"(
    mkdir disk && mount -t tmpfs -o size=64k none disk && cd disk || exit 2
    "$@" sh -c 'until [ -e a.0001.isoprof ]; do sleep .01; done; head -c 64k /dev/zero >fill; sleep .5'
    code=$?; cp a.* ..; exit $code)";
  const Outcome outcome = RunCommand(Words{"unshare", "--mount", "sh", "-c", script, "sh"} +
                                         Record({"--rotate=100ms", "-o", "a.isoprof"}),
                                     {.folder = dir.path()});
  EXPECT_EQ(outcome.code, 125);
  EXPECT_THAT(outcome.err, HasSubstr("No space left on device\nNothing of it could be saved"));
  ExpectFilesOpen(dir, outcome.err);
  for (const std::string& name : dir.List()) {
    if (name != "disk") {
      EXPECT_GT(FileSize(dir / name), 0U) << name;
    }
  }
}

TEST_P(StarvedRecorder, PromisesNoSnapshotThatHasNoSamples) {
  REQUIRE_NAMESPACES();
  const TempDir dir;
  const std::string script = R"(
    mount -t tmpfs -o size=200k none . && cd "$PWD" || exit 2
    "$@"; for file in *.partial; do [ ! -e $file ] || "$1" report $file; done)";
  const Outcome outcome =
      RunCommand(Words{"unshare", "--mount", "sh", "-c", script, "sh"} +
                     Record({"--keep-last=9s", Program("branching"), "1000", "0.5"}),
                 {.folder = dir.path()});
  EXPECT_THAT(outcome.err, HasSubstr("No space left on device"));
  EXPECT_THAT(outcome.out, Not(ContainsRegex("Samples +0")));
  EXPECT_EQ(outcome.out.empty(), Matches(outcome.err, "*Nothing of it could be saved*"))
      << outcome.err;
}

TEST(LimitedRecorder, HasNamesIn160MegabytesOfAddressSpace) {
  REQUIRE_BPF();
  const TempDir dir;
  const Outcome outcome = MustRun({"prlimit", "--as=160000000", Isoprof(), "record", "-o",
                                   dir / "a.isoprof", Program("split"), "0.2"});
  EXPECT_GT(ReadReport(dir / "a.isoprof").Sum("HotThree").total_s, 0) << outcome.err;
}

// A Profile of these two million frames would take about 300 MB.
TEST_P(StarvedRecorder, StaysSmallWhateverTheStacks) {
  for (const Words& options : {Words{}, Words{"--rotate=1h"}, Words{"--keep-last=1h"}}) {
    const TempDir dir;
    const Outcome outcome =
        MustRun(Record(options + Words{Program("branching"), "2000", "1"}), {.folder = dir.path()});
    EXPECT_THAT(outcome.err, HasSubstr("% of frames named"));
    EXPECT_GT(FileSize(dir / dir.List().at(0)), 2'000'000U) << kStatistical << outcome.err;
    EXPECT_LT(outcome.peak_bytes, 150U << 20) << testing::PrintToString(options);
  }
}

}  // namespace
}  // namespace isoprof::test
