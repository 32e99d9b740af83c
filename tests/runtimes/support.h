// What the tests on real runtimes share.
#pragma once

#include <gmock/gmock.h>

#include <iostream>
#include <map>
#include <regex>

#include "tests/integration/timeline.h"

namespace isoprof::test {

class Runtime : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_BPF(); }

  Recorded Record(const Words& command, const Words& options = {},
                  const std::map<std::string, std::string>& env = {}) const {
    return Recorded(command, options, {.env = env, .folder = work.path()});
  }

  TempDir work;
};

inline double Shown(const std::string& what, double value) {
  std::cout << what << ": " << value << "\n";
  return value;
}

inline std::string Match(const std::string& text, const std::string& pattern) {
  std::smatch match;
  EXPECT_TRUE(std::regex_search(text, match, std::regex(pattern))) << pattern << " in " << text;
  return match[1];
}

inline void ExpectWholeAndNamed(const Recorded& run) {
  EXPECT_GE(Shown("share of whole stacks", 1 - run.folded.Share("[truncated]")), 0.99)
      << kStatistical << run.folded.With("[truncated]").Heaviest();
  const auto is_unnamed = [](const FoldedStack& stack) {
    return stack.frames.back() == "[unknown]" || Matches(stack.frames.back(), "*+0x*");
  };
  Shown("share of unnamed leaves", run.folded.Share(is_unnamed));
  EXPECT_LT(run.folded.With("hot*").Share(is_unnamed), 0.02) << kStatistical;
}

// Both isolates run the same loop, alpha three times as often as beta, and print what that took.
inline void ExpectHotIsolates(const Recorded& run) {
  const auto hot_s = [&](const char* isolate, const char* function) {
    return ReadReport(run.recording, {"--isolate", isolate, "-n0"}).Sum(function).total_s;
  };
  const auto true_ms = [&](const std::string& isolate) {
    return std::stod(Match(run.outcome.out, isolate + ".*hotCpuMs\"?:([0-9]+)"));
  };
  const double truth = Shown("by their CPU clocks", true_ms("alpha") / true_ms("beta"));
  EXPECT_NEAR(Shown("alpha : beta", hot_s("alpha", "hotAlpha") / hot_s("beta", "hotBeta")), truth,
              0.1 * truth)
      << kStatistical;
  const Timeline timeline = ReadTimeline(run.recording);
  EXPECT_THAT(Distinct(timeline.SamplesIn("hotAlpha"), &Placed::isolate),
              testing::ElementsAre("alpha"));
  EXPECT_THAT(Distinct(timeline.SamplesIn("hotBeta"), &Placed::isolate),
              testing::ElementsAre("beta"));
  EXPECT_GT(ReadReport(run.recording, {"--by", "vm-tag", "--isolate", "beta"}).Sum("GC").self_s,
            0.01)
      << kStatistical;
  ExpectWholeAndNamed(run);
}

}  // namespace isoprof::test
