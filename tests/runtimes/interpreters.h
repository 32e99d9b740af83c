// What must hold for every interpreter. Their workloads have the same first modes.
#pragma once

#include <numeric>

#include "tests/runtimes/support.h"

namespace isoprof::test {

using StackTest = std::function<bool(const FoldedStack&)>;

// Whether these stand in this order, with any frames between them.
inline StackTest Through(const Words& patterns) {
  return [patterns](const FoldedStack& stack) {
    size_t found = 0;
    for (const std::string& frame : stack.frames)
      found += found < patterns.size() && Matches(frame, patterns[found]);
    return found == patterns.size();
  };
}

// A function's label tells it from its namesakes, if any of those happens to be sampled.
inline Folded WithPlainNames(Folded folded) {
  for (FoldedStack& stack : folded.stacks) {
    for (std::string& frame : stack.frames) {
      if (frame.ends_with(')')) frame.resize(std::min(frame.rfind(" ("), frame.size()));
    }
  }
  return folded;
}

// Nearly all the stacks that have `function` pass the test, and there are some.
inline void ExpectOf(const Folded& folded, const std::string& function, const StackTest& test) {
  const Folded some = WithPlainNames(folded).With(function);
  ASSERT_GT(some.Seconds(), 0.01) << kStatistical << function << folded.Heaviest();
  EXPECT_GT(some.Share(test), 0.97)
      << kStatistical << function << some.Where(std::not_fn(test)).Heaviest();
}

class Interpreter : public Runtime {
 protected:
  Interpreter(const char* variable, std::string script)
      : variable_(variable), script_(std::move(script)) {}

  void ForEach(const std::function<void()>& test) {
    for (const std::string& each : Listed(variable_)) {
      program = each;
      SCOPED_TRACE(program);
      std::cout << program << "\n";
      test();
    }
  }

  Words Command(const Words& arguments) const {
    return Words{program} + flags + Words{Workload(script_)} + arguments;
  }

  void ExpectSplit(const Folded& folded, const std::string& out) const {
    const double heavy = folded.With("*heavy").Seconds(), light = folded.With("*light").Seconds();
    EXPECT_NEAR(Shown("share of heavy", heavy / (heavy + light)), Printed(out, "heavy"), 0.03)
        << kStatistical;
    ExpectOf(folded, "*heavy", Through({"__libc_start_main*", "*split", "*heavy", "*spin"}));
    ExpectFewFlaws(folded);
  }

  // Returns the share of the hot line in the time that `spin` spends itself.
  double ExpectSplitWithBothBackends() const {
    const Recorded run = Record(Command({"split", "1.5"}), {kFast});
    ExpectSplit(run.folded, run.outcome.out);
    WriteFile(work / script_, ReadFile(Workload(script_)));
    const Outcome plain = MustRun(Words{Staged(Isoprof()), "record", kFast, "--backend", "fallback",
                                        "-o", "a.isoprof", "--", program} +
                                      flags + Words{script_, "split", "1.5"},
                                  {.folder = work.path(), .user = "nobody"});
    ExpectSplit(FoldedOf(work / "a.isoprof"), plain.out);
    const Report lines = ReadReport(run.recording, {"--by", "line", "-n0"});
    return lines.Sum(LineOf(script_, " hot\n")).total_s / run.folded.With("*spin").Seconds();
  }

  // In wall mode, so that the sweep meets the sleep at the bottom.
  void ExpectDeepStacksOfOneThatRuns() const {
    const Process target(Command({"deep", "0.5", "30"}));
    WaitForCpu(target.pid(), 0.2);
    Attached attached(target, {"--mode", "wall"});
    ASSERT_TRUE(WaitUntil([&] {
      return ReadFile("/proc/" + std::to_string(target.pid()) + "/stat").find(") S ") !=
             std::string::npos;
    }));
    const uint64_t before = attached.SamplesOnDisk();
    ASSERT_TRUE(WaitUntil([&] { return attached.SamplesOnDisk() > before; }));
    attached.Stop();
    Folded folded;
    for (const NamedSample& sample : ReadTimeline(attached.recording).samples) {
      if (sample.tid == static_cast<uint32_t>(target.pid())) folded.stacks.push_back(sample.stack);
    }
    const auto is_whole = [](const FoldedStack& stack) {
      return stack.Count("*ping") + stack.Count("*pong") == 1000 &&
             stack.Has("__libc_start_main*") && !IsUnnamed(stack) && !stack.Has("[truncated]");
    };
    EXPECT_GT(Shown("share of whole stacks of 1,000 frames", folded.Share(is_whole)), 0.98)
        << kStatistical;
    EXPECT_THAT(MustRun({Isoprof(), "doctor", "-p", std::to_string(target.pid())}).out,
                testing::HasSubstr("with lines"));
  }

  // The recorder stands still for half of the time, so nothing that it reads late can be right.
  void ExpectJobsThatDieToKeepTheirNames() const {
    const Folded folded = Record(StallingItsRecorder(Command({"jobs", "1"}))).folded;
    double right = 0, wrong = 0, unknown = 0;
    for (const FoldedStack& stack : folded.stacks) {
      const auto via = std::ranges::find_if(
          stack.frames, [](const std::string& frame) { return Matches(frame, "*via_*"); });
      if (via == stack.frames.end()) continue;
      const size_t own = stack.Count("*job_" + via->substr(via->find("via_") + 4, 1) + "_*");
      (IsUnnamed(stack) ? unknown : stack.Count("*job_*") == own ? right : wrong) += stack.seconds;
    }
    EXPECT_GT(Shown("seconds with the right name", right), 0.1) << kStatistical;
    EXPECT_LT(Shown("with none", unknown), 0.02 * right) << kStatistical;
    // A tick may come between the few stores that link a frame.
    EXPECT_LT(Shown("with a wrong one", wrong), 0.001 * right) << kStatistical;
  }

  // The program prints its own view of the stack, and then spins in `probe`. `spell` makes a frame
  // look as it does there. A view may have frames that a sample leaves to the native ones.
  void ExpectItsOwnViews(const std::function<std::string(const InterpretedFrame&)>& spell,
                         bool has_more = false) const {
    const Recorded run = Record(Command({"views", "0.5"}));
    std::set<Words> views;
    std::istringstream printed(run.outcome.err);
    for (std::string line; std::getline(printed, line);) {
      if (!line.starts_with("view ")) continue;
      std::istringstream calls(line.substr(5));
      Words view;
      for (std::string call; std::getline(calls, call, ';');) view.push_back(call);
      views.insert(view);
    }
    double same = 0, other = 0, lineless = 0;
    for (const NamedSample& sample : ReadTimeline(run.recording).SamplesIn("*probe")) {
      // The kernel has functions that are called so too, such as ext4's dx_probe.
      const auto probe = std::ranges::find_if(
          sample.interpreted,
          [](const InterpretedFrame& frame) { return frame.name.ends_with("probe"); });
      if (probe == sample.interpreted.end()) continue;
      Words stack;
      for (const InterpretedFrame& frame : std::span(sample.interpreted.begin(), probe)) {
        if (std::string call = spell(frame); !call.empty()) stack.push_back(std::move(call));
      }
      const auto holds_it = [&](const Words& view) {
        size_t found = 0;
        for (const std::string& call : view) found += found < stack.size() && call == stack[found];
        return found == stack.size() && stack.back() == view.back();
      };
      const bool is_same = views.contains(stack) ||
                           (has_more && !stack.empty() && std::ranges::any_of(views, holds_it));
      // A very large module may have ended before its lines could be read.
      const bool lacks_line =
          std::ranges::any_of(stack, [](const std::string& call) { return call.ends_with(":0"); });
      ++(is_same ? same : lacks_line ? lineless : other);
      if (!is_same && !lacks_line && other < 3)
        std::cout << "no such view: "
                  << std::accumulate(stack.begin(), stack.end(), std::string(),
                                     [](const std::string& all, const std::string& call) {
                                       return all + call + ";";
                                     })
                  << "\n";
    }
    EXPECT_GT(Shown("different views", std::ssize(views)), 10) << kStatistical;
    EXPECT_GT(Shown("samples that are one of them", same), 50) << kStatistical;
    EXPECT_LT(Shown("that lack a line", lineless), 0.05 * same) << kStatistical;
    EXPECT_LE(Shown("that are not", other), 0.001 * same) << kStatistical;
  }

  std::string program;
  Words flags;

 private:
  const char* variable_;
  const std::string script_;
};

}  // namespace isoprof::test
