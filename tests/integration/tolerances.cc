// The part of the harness that says how far a sampled figure may be off, on a host that stalls.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>

#include "tests/integration/harness.h"

namespace isoprof::test {
namespace {

double StolenSeconds() noexcept {
  std::ifstream times("/proc/stat");
  std::string label;
  std::array<double, 8> ticks{};
  times >> label;
  for (double& column : ticks) times >> column;
  return ticks.back() / static_cast<double>(sysconf(_SC_CLK_TCK));
}

const double kStolenAtStart = StolenSeconds();

double SecondsLostToHost() {
  constexpr double kShortestStall = 0.04, kRounding = 0.01;
  const double stolen_s = StolenSeconds() - kStolenAtStart;
  return stolen_s < kShortestStall ? 0 : stolen_s + kRounding;
}

}  // namespace

uint64_t TicksLostToHost(const Report& report) {
  return static_cast<uint64_t>(SecondsLostToHost() * report.rate_hz);
}

double StallOfHost() {
  constexpr double kLongestStall = 0.1;
  const double stall_s = std::min(SecondsLostToHost(), kLongestStall);
  if (stall_s != 0) std::cout << "the host may have stalled for " << stall_s << " s\n";
  return stall_s;
}

void ExpectWithin5Percent(const std::string& what, double sampled_s, double true_s) {
  std::cout << what << ": " << sampled_s << " s sampled of " << true_s << " s\n";
  EXPECT_NEAR(sampled_s, true_s, 0.05 * true_s + StallOfHost()) << kStatistical << what;
}

}  // namespace isoprof::test
