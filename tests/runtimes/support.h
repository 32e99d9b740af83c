// What the tests on real runtimes share.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <iostream>
#include <iterator>
#include <map>
#include <regex>
#include <sstream>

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

// The programs in a variable that scripts/stages/runtimes sets.
inline Words Listed(const char* variable) {
  const char* list = std::getenv(variable);
  std::istringstream text(list ? list : "");
  Words programs(std::istream_iterator<std::string>(text), {});
  if (programs.empty()) throw std::runtime_error(std::string(variable) + " is not set");
  return programs;
}

inline double Shown(const std::string& what, double value) {
  std::cout << what << ": " << value << "\n";
  return value;
}

inline std::string Match(const std::string& text, const std::string& pattern) {
  std::smatch match;
  EXPECT_TRUE(std::regex_search(text, match, std::regex(pattern))) << pattern << " in " << text;
  return match[1];
}

// The command, beside a loop that stops its recorder for half of the time, as a busy host may.
inline Words StallingItsRecorder(const Words& command) {
  return Words{
             "sh", "-c",
             "while sleep 0.17; do kill -STOP $PPID; sleep 0.17; kill -CONT $PPID; done >&- 2>&- & "
             "\"$@\"; kill $!; wait; kill -CONT $PPID",
             "sh"} +
         command;
}

inline bool IsUnnamed(const FoldedStack& stack) { return stack.Has("[unknown]"); }

// The row of `--by line` for the line of the script that has this text.
inline std::string LineOf(const std::string& script, const std::string& text) {
  const std::string source = ReadFile(Workload(script));
  return "*/" + script + ":" +
         std::to_string(1 + std::count(source.begin(), source.begin() + source.find(text), '\n'));
}

// The program has printed the name of each job, and when it began and ended.
inline void ExpectJobsAtTheirTimes(const Recorded& run) {
  std::map<int64_t, std::pair<int64_t, std::string>> job_by_end;
  std::istringstream jobs(run.outcome.out);
  std::string name;
  for (int64_t begin_ns = 0, end_ns = 0; jobs >> name >> begin_ns >> end_ns;)
    job_by_end[end_ns] = {begin_ns, name};
  double right = 0, wrong = 0, unknown = 0;
  for (const NamedSample& sample : ReadTimeline(run.recording).samples) {
    const auto then = job_by_end.lower_bound(sample.time_ns);
    const bool is_in_job = then != job_by_end.end() && then->second.first <= sample.time_ns;
    const size_t own = is_in_job ? sample.stack.Count("*" + then->second.second) : 0;
    right += own != 0;
    wrong += sample.stack.Count("job*") + sample.stack.Count("*.job*") != own;
    unknown += is_in_job && IsUnnamed(sample.stack);
  }
  EXPECT_GT(Shown("samples with the right name", right), 1000) << kStatistical;
  Shown("with none", unknown);
  EXPECT_LT(Shown("with a wrong one", wrong), 0.001 * right);
}

inline void ExpectFewFlaws(const Folded& folded) {
  const auto is_flawed = [](const FoldedStack& stack) {
    return IsUnnamed(stack) || stack.Has("[truncated]");
  };
  // While the host stalls the recorder, new code is not read in time, and stays unknown.
  EXPECT_LT(Shown("share of stacks that are cut or have an unknown frame", folded.Share(is_flawed)),
            0.01 + StallOfHost() / folded.Seconds())
      << kStatistical << folded.Where(is_flawed).Heaviest();
}

// Of the time in `caller`, which inlines both, `heavy` has three quarters.
inline void ExpectInlinedSplit(const Folded& folded, const std::string& caller,
                               const std::string& heavy, const std::string& light, double within) {
  const Folded both = folded.With(caller);
  const auto share = [&](const std::string& callee) {
    return both.Share([&](const auto& stack) { return stack.HasCalls({caller, callee}); });
  };
  const double sum = share(heavy) + share(light);
  EXPECT_GT(sum, 0.95) << kStatistical << both.Heaviest();
  EXPECT_NEAR(Shown("share of heavy", share(heavy) / sum), 0.75, within) << kStatistical;
}

inline Folded FoldedOf(const std::string& recording) {
  MustRun({Isoprof(), "export", recording, "-o", recording + ".folded"});
  return ReadFolded(recording + ".folded");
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
  for (const auto& [function, isolate] : {std::pair{"hotAlpha", "alpha"}, {"hotBeta", "beta"}}) {
    const std::vector<NamedSample> samples = timeline.SamplesIn(function);
    EXPECT_THAT(Distinct(samples, &Placed::isolate), testing::IsSubsetOf({isolate, ""}));
    // Those from before the process had its recipe may have none.
    EXPECT_GT(std::ranges::count(samples, isolate, &Placed::isolate), 0.98 * samples.size())
        << kStatistical;
  }
  EXPECT_GT(ReadReport(run.recording, {"--by", "vm-tag", "--isolate", "beta"}).Sum("GC").self_s,
            0.01)
      << kStatistical;
  ExpectWholeAndNamed(run);
}

}  // namespace isoprof::test
