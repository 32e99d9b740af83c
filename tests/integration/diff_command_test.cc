// `diff` on real runs. The program spins for given CPU times, so a busy machine does not move them.
#include <gmock/gmock.h>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

TEST(DiffCommand, FlagsASlowerFunctionAndNothingElse) {
  REQUIRE_BPF();
  const auto record = [](const char* factor) {
    return Recorded({Program("slower"), factor}, {"--rate=10000"});
  };
  const Recorded before = record("1");
  const Recorded again = record("1");
  const Recorded slower = record("1.2");
  const auto diff = [&](const std::string& after) {
    return RunCommand({Isoprof(), "diff", before.recording, after, "--fail-above", "5%"});
  };

  const Outcome same = diff(again.recording);
  EXPECT_EQ(same.code, 0) << same.err;
  EXPECT_THAT(same.out, HasSubstr("no change beyond noise"));

  const Outcome changed = diff(slower.recording);
  EXPECT_EQ(changed.code, 3);
  EXPECT_THAT(changed.out, ContainsRegex("function +in\nslower [^\n]*Changed[^\n]*\n noise "));
  EXPECT_THAT(changed.err, HasSubstr("more than --fail-above 5%"));

  const Outcome missing = diff(before.dir / "none.isoprof");
  EXPECT_EQ(missing.code, 1);
  EXPECT_THAT(missing.err, HasSubstr("none.isoprof"));
}

}  // namespace
}  // namespace isoprof::test
