// --debug-dir and --debuginfod, on the recording of a stripped program that has gone since.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class LaterNames : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(dir_ / "symbols/deep");
    MustRun({"objcopy", "--strip-all", Program("split"), dir_ / "server"});
    recorded_ = MustRun({Isoprof(), "record", "-o", "run.isoprof", "./server", "0.4"},
                        {.env = {{"LD_DEBUG", "files"}, {"DEBUGINFOD_URLS", "http://127.0.0.1:1"}},
                         .folder = dir_.path()});
    std::filesystem::rename(dir_ / "server", dir_ / "symbols/server");
    CopyFile(Program("skew"), dir_ / "symbols/server.debug");
  }

  Outcome Export(const Words& options, std::map<std::string, std::string> env = {}) const {
    return RunCommand(Words{Isoprof(), "export", "run.isoprof", "-o", "named.isoprof"} + options,
                      {.env = std::move(env), .folder = dir_.path()});
  }

  void ExpectNames(bool with_lines) const {
    const Report before = ReadReport(dir_ / "run.isoprof"),
                 after = ReadReport(dir_ / "named.isoprof");
    EXPECT_EQ(after.samples, before.samples);
    EXPECT_EQ(before.Sum("Hot*").total_s, 0);
    EXPECT_GT(after.Sum("HotThree").total_s, 2 * after.Sum("HotOne").total_s) << kStatistical;
    EXPECT_GT(after.Sum("HotOne").total_s, 0);
    EXPECT_EQ(after.Sum("server+0x*").total_s, 0);
    // It is inlined.
    EXPECT_EQ(after.Sum("Spin").self_s > 0, with_lines);
    EXPECT_EQ(ReadReport(dir_ / "named.isoprof", {"--by", "line"}).Sum("*work.h:*").self_s > 0,
              with_lines);
  }

  void KeepDebugFile() const {
    MustRun({"objcopy", "--only-keep-debug", Program("split"), dir_ / "symbols/deep/any name"});
  }

  TempDir dir_;
  Outcome recorded_;
};

TEST_F(LaterNames, TheSummaryPointsToThemAndRecordLoadsNoClient) {
  EXPECT_THAT(recorded_.err, HasSubstr("export --debug-dir DIR` or --debuginfod"));
  EXPECT_THAT(recorded_.err, HasSubstr("file=libc.so"));
  EXPECT_THAT(recorded_.err, Not(HasSubstr("libdebuginfod")));
  EXPECT_THAT(Export({"--debug-dir", "symbols"}, {{"LD_DEBUG", "files"}}).err,
              Not(HasSubstr("libdebuginfod")));
}

TEST_F(LaterNames, ComeFromTheFileWithThatBuildIdAlone) {
  const Outcome in_vain = Export({"--debug-dir", "symbols"});
  EXPECT_EQ(in_vain.code, 0);
  EXPECT_THAT(in_vain.err, HasSubstr("server: no names, since no file with symbols was found"));
  EXPECT_GT(ReadReport(dir_ / "named.isoprof").Sum("server+0x*").self_s, 0);

  MustRun({"objcopy", "--strip-debug", Program("split"), dir_ / "symbols/unstripped"});
  EXPECT_EQ(Export({"--debug-dir", "symbols/"}).code, 0);
  ExpectNames(false);

  KeepDebugFile();
  EXPECT_THAT(Export({"--debug-dir", "symbols"}).err, HasSubstr("server: named"));
  ExpectNames(true);
  const Report focused =
      ReadReport(dir_ / "run.isoprof", {"--debug-dir", dir_ / "symbols", "--focus", "HotOne"});
  EXPECT_EQ(focused.Sum("HotThree").total_s, 0);
  EXPECT_GT(focused.samples, 0U);
}

TEST_F(LaterNames, AMissingSourceIsAnErrorAndWritesNothing) {
  EXPECT_THAT(Export({"--debug-dir", "nowhere"}).err, HasSubstr("cannot list 'nowhere'"));
  EXPECT_THAT(Export({"--debuginfod"}, {{"DEBUGINFOD_URLS", " "}}).err,
              HasSubstr("no server is named"));
  EXPECT_FALSE(Exists(dir_ / "named.isoprof"));
}

// The server listens on every address, so it gets a network that has only loopback.
TEST_F(LaterNames, ComeFromARealDebuginfod) {
  REQUIRE_NAMESPACES();
  KeepDebugFile();
  const Outcome outcome = MustRun({"unshare", "--net", "sh", "-ec", R"(
         ip link set lo up
         export DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_URLS=http://127.0.0.1:8002
         "$0" export run.isoprof -o named.isoprof --debuginfod || echo "refused $?"
         DEBUGINFOD_URLS= debuginfod -p 8002 -d :memory: -F symbols >server.log 2>&1 &
         until curl -s $DEBUGINFOD_URLS/metrics | grep -q '^found_debuginfo_total.* 2$'; do kill -0 $!; sleep 0.1; done
         # Past its limit, libdebuginfod 0.188 calls dprintf on descriptor -1, and glibc leaks a buffer.
         echo leak:_IO_file_doallocate >known-leaks
         LSAN_OPTIONS=suppressions=known-leaks:print_suppressions=0 \
           DEBUGINFOD_MAXSIZE=100 DEBUGINFOD_CACHE_PATH=$PWD/small "$0" export run.isoprof -o small.isoprof --debuginfod || echo "too large"
         "$0" export run.isoprof -o named.isoprof --debuginfod
         kill $!)",
                                   Isoprof()},
                                  {.env = {{"no_proxy", "*"}}, .folder = dir_.path()});
  EXPECT_EQ(Printed(outcome.out, "refused"), 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot ask the servers"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("too large")));
  EXPECT_THAT(outcome.err, HasSubstr("is over DEBUGINFOD_MAXSIZE"));
  ExpectNames(true);
}

}  // namespace
}  // namespace isoprof::test
