// An unmodified Ruby gives its known answers.
#include "tests/runtimes/interpreters.h"

namespace isoprof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Ruby : public Interpreter {
 protected:
  Ruby() : Interpreter("ISOPROF_RUBIES", "rb_work.rb") {}

  bool Is(const std::string& condition) const {
    return MustRun({program, "--disable-gems", "-e", "print(!!(" + condition + "))"}).out == "true";
  }

  void ExpectKinds() const {
    const Folded folded = Record(Command({"kinds", "0.6"})).folded;
    const bool has_classes = Is("RUBY_VERSION >= '3.3'");
    const std::string grind = has_classes ? "Farm::Mill#grind" : "grind";
    const Folded spinning = folded.With("*spin");
    ExpectOf(spinning, grind,
             Through({"*kinds", grind, "block in " + grind, flags.empty() ? "rb_yield*" : "*",
                      "block (2 levels) in " + grind, "*spin"}));
    ExpectOf(spinning, has_classes ? "Farm::Mill.build" : "build",
             Through({"block in *kinds*", "*build", "*spin"}));
    // Both have a stack of their own, whose root is not the program's.
    for (const char* apart : {"*in_fiber", "*in_thread"}) {
      ExpectOf(spinning, apart, [](const FoldedStack& stack) {
        return stack.Has("block in *kinds*") && !stack.Has("<main>") && !stack.Has("[truncated]");
      });
    }
    ExpectFewFlaws(folded);
  }
};

TEST_F(Ruby, HasItsSplitAndItsLines) {
  ForEach([&] {
    EXPECT_GT(Shown("share of the hot line", ExpectSplitWithBothBackends()), 0.95) << kStatistical;
  });
}

TEST_F(Ruby, ThatAlreadyRunsHasDeepStacks) {
  ForEach([&] { ExpectDeepStacksOfOneThatRuns(); });
}

TEST_F(Ruby, NamesCodeThatDiesYoung) {
  ForEach([&] { ExpectJobsThatDieToKeepTheirNames(); });
}

TEST_F(Ruby, HasItsOwnViewOfRubyGems) {
  ForEach([&] {
    // Ruby itself names classes only from 3.4 on, and from then on hides its own methods in Ruby.
    const bool names_classes = Is("RUBY_VERSION >= '3.4'");
    const std::regex prefix("[A-Z][\\w:]*[#.]");
    ExpectItsOwnViews(
        [&](const InterpretedFrame& frame) {
          if (names_classes && frame.file.starts_with("<internal:")) return std::string();
          return (names_classes ? frame.name : std::regex_replace(frame.name, prefix, "")) + ":" +
                 std::to_string(frame.line);
        },
        true);
  });
}

TEST_F(Ruby, HasBlocksFibersAndThreads) {
  ForEach([&] { ExpectKinds(); });
}

TEST_F(Ruby, UnderYjitHasWholeStacksAndNoStaleLine) {
  ForEach([&] {
    flags = {};
    if (!Is("defined?(RubyVM::YJIT)")) return;
    flags = {"--yjit", "--yjit-call-threshold=1"};
    // The YJIT of 3.1 calls C to multiply, which may take half of the time and has its true line.
    const double most = Is("RUBY_VERSION < '3.2'") ? 0.8 : 0.1;
    EXPECT_LT(Shown("share of the hot line", ExpectSplitWithBothBackends()), most) << kStatistical;
    ExpectKinds();
    EXPECT_THAT(Record(Command({"split", "0.2"})).outcome.err, HasSubstr("under its JIT"));
  });
}

// MJIT's methods lie in libraries that it has compiled, and keep the pc of their start.
TEST_F(Ruby, UnderMjitHasNoStaleLine) {
  program = "/usr/bin/ruby";
  if (!Is("defined?(RubyVM::MJIT)")) GTEST_SKIP() << "the system's Ruby has no MJIT";
  WriteFile(work / "a.rb", R"(def spin(n)
  x = 1
  x = (x * 5 + 1) & 0xFFFF while (n -= 1) > 0
end
i = 0
spin(1000) while (i += 1) < 20
spin(100_000_000))");
  const Recorded run =
      Record({program, "--disable-gems", "--mjit-wait", "--mjit-min-calls=15", "a.rb"});
  const double spinning = run.folded.With("spin").Seconds();
  EXPECT_GT(spinning, 0.05) << kStatistical;
  EXPECT_LT(ReadReport(run.recording, {"--by", "line", "-n0"}).Sum("*a.rb:2").total_s,
            0.05 * spinning)
      << kStatistical;
  EXPECT_THAT(run.outcome.err, HasSubstr("under its JIT"));
}

// Unlike YJIT, it gives each call a native frame.
TEST_F(Ruby, UnderZjitHasEachCallOnce) {
  ForEach([&] {
    flags = {};
    if (!Is("defined?(RubyVM::ZJIT)")) return;
    flags = {"--zjit"};
    ExpectOf(Record(Command({"deep", "0.5"})).folded, "*spin", [](const FoldedStack& stack) {
      return stack.Count("*ping") + stack.Count("*pong") == 1000 &&
             stack.Has("__libc_start_main*") && !stack.Has("[unknown]");
    });
  });
}

TEST_F(Ruby, TellsNamesakesApartInAForkedWorker) {
  ForEach([&] {
    const Recorded run = Record(Command({"namesakes", "1"}));
    std::map<std::string, double> counts;
    for (const NamedSample& sample : ReadTimeline(run.recording).SamplesIn("*spin")) {
      const InterpretedFrame& caller = sample.interpreted.end()[-2];
      ++counts[caller.name == "render" ? caller.file : caller.name];
    }
    EXPECT_NEAR(counts["a.erb"] / (counts["a.erb"] + counts["b.erb"]), 0.5, 0.2) << kStatistical;
    if (Is("RUBY_VERSION >= '3.3'")) {
      EXPECT_NEAR(counts["User#save"] / (counts["User#save"] + counts["Order#save"]), 0.5, 0.2)
          << kStatistical;
    }
    EXPECT_LT(run.folded.With("*spin").Share(IsUnnamed), 0.05) << kStatistical;
  });
}

TEST_F(Ruby, RactorsAreIsolates) {
  ForEach([&] {
    const Recorded run = Record(Command({"ractors", "0.5"}));
    const Timeline timeline = ReadTimeline(run.recording);
    for (const auto& [function, ractor] :
         {std::pair{"*in_named", "alpha"}, {"*in_unnamed", "ractor 3"}, {"*heavy", "main"}})
      EXPECT_THAT(Distinct(timeline.SamplesIn(function), &Placed::isolate), ElementsAre(ractor));
    ExpectFewFlaws(run.folded);
  });
}

}  // namespace
}  // namespace isoprof::test
