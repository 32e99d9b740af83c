// The way from a recording of an unmodified Node service to its answer.
#include <nlohmann/json.hpp>

#include "tests/runtimes/support.h"

namespace isoprof::test {
namespace {

std::string ServiceReport(const Recorded& run, const Words& options) {
  const auto pid = static_cast<int>(Printed(run.outcome.out, "pid"));
  return MustRun(Words{Isoprof(), "report", run.recording, "--process", std::to_string(pid)} +
                 options)
      .out;
}

nlohmann::json StallsOf(const Recorded& run) {
  return nlohmann::json::parse(ServiceReport(run, {"--stalls", "--json"}))["rows"];
}

TEST_F(Runtime, NodeServiceShowsItsOneSlowRequestAmongTwoHundred) {
  for (const char* mode : {"cpu", "wall"}) {
    const Recorded run =
        Record({"node", Workload("node_service.js"), "200", "1", "1", "120"}, {"--mode", mode});
    const nlohmann::json longest = StallsOf(run)[0];
    EXPECT_EQ(longest["name"], "handle") << kStatistical;
    EXPECT_THAT(longest["stack"].dump(), testing::HasSubstr("rebuildIndex")) << kStatistical;
    EXPECT_FALSE(longest["may_be_several"]) << kStatistical;
    // The requests before and after it may be joined to it.
    const double ratio = longest["total_s"].get<double>() / Printed(run.outcome.out, "slow");
    EXPECT_GT(Shown("its length over the true one", ratio), 0.95) << kStatistical;
    EXPECT_LT(ratio, 1.5) << kStatistical;
    EXPECT_THAT(ServiceReport(run, {"--state", "running"}),
                testing::ContainsRegex("function +in\n[^\n]* spin +node_service.js"));
    EXPECT_THAT(ServiceReport(run, {"--by", "line"}),
                testing::HasSubstr("│ for (let i = 0; i < 20000; i++)"));
  }
}

TEST_F(Runtime, NodeServiceThatIsSaturatedShowsNoSlowRequest) {
  const Recorded run = Record({"node", Workload("node_service.js"), "400", "8", "5", "0"});
  int doubted = 0;
  for (const nlohmann::json& stall : StallsOf(run)) {
    if (stall["name"] != "handle" || stall["total_s"] < 0.02) continue;
    ++doubted;
    EXPECT_TRUE(stall["may_be_several"]) << kStatistical << stall;
  }
  EXPECT_GT(Shown("runs of several requests", doubted), 0) << kStatistical;
  EXPECT_THAT(ServiceReport(run, {"--stalls"}), testing::HasSubstr("cannot see a brief return"));
}

}  // namespace
}  // namespace isoprof::test
