// A VM that starts in a process that is already being recorded.
#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

TEST(LateVm, HasItsIsolateFromItsFirstSample) {
  REQUIRE_BPF();
  const TempDir dir;
  Process target({Program("latecomer"), Library(), dir / "go"});
  Attached attached(target, {kFast});
  WriteFile(dir / "go", "");
  ASSERT_EQ(target.Wait().code, 0);
  ASSERT_EQ(attached.recorder.Wait().code, 0);
  const double all_s = ReadReport(attached.recording).Sum("InIsolate").total_s;
  EXPECT_GT(all_s, 0.05);
  EXPECT_EQ(ReadReport(attached.recording, {"--isolate", "late"}).Sum("InIsolate").total_s, all_s);
  for (const ReportRow& thread : ReadReport(attached.recording, {"--by", "thread"}).rows)
    EXPECT_TRUE(Matches(thread.name, "*latecomer*") || Matches(thread.name, "*isoprof-*"))
        << thread.name;
}

}  // namespace
}  // namespace isoprof::test
