// `diff` on real runs. The program spins for given CPU times, so a busy machine does not move them.
#include <gmock/gmock.h>

#include <list>
#include <thread>

#include "tests/integration/timeline.h"

namespace isoprof::test {
namespace {

using ::testing::AnyOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

TEST(DiffCommand, FlagsASlowerFunctionAndNothingElse) {
  // The fallback keeps no pace. With one, a neighbour that slows the core during the third run
  // rightly makes diff doubt a change of this size.
  const auto record = [](const char* factor) {
    return Recorded({Program("slower"), factor, "1"}, {"--rate=10000", "--backend=fallback"});
  };
  const Recorded before = record("1");
  const Recorded again = record("1");
  const Recorded slower = record("1.5");
  const auto diff = [&](const std::string& after) {
    return RunCommand({Isoprof(), "diff", before.recording, after, "--fail-above", "5%"});
  };

  const Outcome same = diff(again.recording);
  ASSERT_THAT(same.code, AnyOf(0, 3)) << same.err;
  ASSERT_THAT(same.out, HasSubstr("Result    cannot tell")) << kStatistical;
  EXPECT_EQ(same.code, 0);

  const Outcome changed = diff(slower.recording);
  ASSERT_THAT(changed.code, AnyOf(0, 3)) << changed.err;
  ASSERT_EQ(changed.code, 3) << kStatistical << changed.out;
  EXPECT_THAT(changed.out, ContainsRegex("function +in\nslower [^\n]*Changed[^\n]*\n noise "))
      << kStatistical;
  EXPECT_THAT(changed.out, HasSubstr("Cause     Changed: +")) << kStatistical;
  EXPECT_THAT(changed.err, HasSubstr("more than --fail-above 5%"));

  const Outcome several = RunCommand({Isoprof(), "diff", "--before", before.recording,
                                      again.recording, "--after", slower.recording});
  EXPECT_THAT(several.out, HasSubstr("measured noise"));

  const Outcome twice = RunCommand({Isoprof(), "diff", "--before", again.recording,
                                    again.dir / "./profile.isoprof", "--after", slower.recording});
  EXPECT_THAT(twice.out, HasSubstr("assumed noise"));
  EXPECT_THAT(twice.err, HasSubstr("counts once"));

  const std::string bytes = ReadFile(slower.recording);
  WriteFile(slower.dir / "cut.isoprof", bytes.substr(0, bytes.size() * 2 / 3));
  const Outcome cut = diff(slower.dir / "cut.isoprof");
  EXPECT_EQ(cut.code, 1);
  EXPECT_THAT(cut.out, HasSubstr("cannot tell, since a recording is incomplete"));

  const Outcome missing = diff(before.dir / "none.isoprof");
  EXPECT_EQ(missing.code, 1);
  EXPECT_THAT(missing.err, HasSubstr("none.isoprof"));
}

TEST(DiffCommand, HasTheCpusPaceFromBpf) {
  REQUIRE_BPF();
  const std::vector<NamedSample> samples =
      ReadTimeline(Recorded({Program("split"), "0.2"}).recording).samples;
  // From 32 ns to 33 us.
  const auto has_pace = [](const NamedSample& sample) {
    return sample.pace > 40 && sample.pace < 120;
  };
  EXPECT_GT(std::ranges::count_if(samples, has_pace), 0.9 * static_cast<double>(samples.size()));
}

TEST(DiffCommand, SaysThatOtherProgramsLoadedTheMachine) {
  std::list<Process> others;
  for (unsigned cpu = 0; cpu < std::thread::hardware_concurrency(); ++cpu)
    others.emplace_back(Words{Program("slower"), "1", "20"});
  const Recorded run({Program("slower"), "1", "0.3"});
  EXPECT_THAT(MustRun({Isoprof(), "diff", run.recording, run.recording}).out,
              HasSubstr("% of the spare CPUs busy"));
}

}  // namespace
}  // namespace isoprof::test
