// Names and callers that are kept in unusual places.
#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/integration/harness.h"
#include "tests/support/raw_bytes.h"

namespace isoprof::test {
namespace {

void ExpectCalls(const Folded& folded, const Words& calls) {
  EXPECT_GT(folded.Share([&](const FoldedStack& stack) {
    return stack.frames[0] == "_start" && stack.HasCalls(calls);
  }),
            0.9 * (1 - folded.Share("ThreadSeconds")))
      << kStatistical << folded.Heaviest();
}

class Elsewhere : public BothBackends {
 protected:
  void SetUp() override {
    if (Cpu() != "x86_64") GTEST_SKIP() << "the program's generated code is x86-64's";
    BothBackends::SetUp();
  }

  Folded Record(const std::string& place, const std::map<std::string, std::string>& env = {}) {
    const Recorded run({Program("elsewhere"), place}, {"--backend", GetParam()},
                       {.env = env, .folder = work.path()});
    const auto pid = static_cast<int>(Printed(run.outcome.out, "pid"));
    unlink(("/tmp/perf-" + std::to_string(pid) + ".map").c_str());
    return run.folded;
  }

  TempDir work;
};
ON_BOTH_BACKENDS(Elsewhere);

TEST_P(Elsewhere, TextThatWasMovedToAnonymousPagesKeepsItsNamesAndRules) {
  ExpectCalls(Record("moved"), {"main", "Caller", "Moved", "Work"});
}

TEST_P(Elsewhere, CodeInAMemfdIsNamedByAPerfMapsUnendedLine) {
  ExpectCalls(Record("memfd"), {"main", "Caller", "generated", "Work"});
}

TEST_P(Elsewhere, FramelessCodeIsUnwoundByItsJitdumpsRecord) {
  WriteFile(work / "start", JitdumpHeader() + JitdumpUnwindRecord());
  ExpectCalls(Record("jitdump"), {"main", "Caller", "generated", "Work"});
}

TEST_P(Elsewhere, TheBufferedEndOfAJitdumpNamesEarlierSamples) {
  WriteFile(work / "start", JitdumpHeader() + JitdumpUnwindRecord());
  const Folded folded = Record("jitdump", {{"BUFFERED", "1"}}).With("Work");
  EXPECT_GT(folded.Share("generated"), 0.9) << kStatistical << folded.Heaviest();
  // Its rules came too late, so no caller may be shown but the true one.
  EXPECT_EQ(folded.Share([](const FoldedStack& stack) {
    return !stack.Has("[truncated]") && !stack.Has("Caller");
  }),
            0)
      << folded.Heaviest();
}

TEST(DebugInformation, ThatIsSplitSharedOrCompressedGivesInlinedCalls) {
  const auto expect_inlined = [](const std::string& build) {
    SCOPED_TRACE(build);
    const TempDir work;
    MustRun({"sh", "-c", build, Workload("../programs/recursion.c")}, {.folder = work.path()});
    ExpectCalls(Recorded({work / "app", "1", "0.2"}).folded, {"Leaf", "SpinFor", "Spin"});
  };
  for (const std::string compiler : {"gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-5"})
    expect_inlined(compiler + " -O2 -gsplit-dwarf -c \"$0\" -o app.o && gcc app.o -o app");
  expect_inlined(
      "gcc -O2 -gdwarf-4 -gsplit-dwarf -c \"$0\" -o app.o && gcc app.o -o app && dwp -e app && rm "
      "app.dwo");
  expect_inlined(
      "clang -O2 -gdwarf-5 -gsplit-dwarf -c \"$0\" -o app.o && gcc app.o -o app && llvm-dwp -e app "
      "-o app.dwp && rm app.dwo");
  expect_inlined("gcc -O2 -g \"$0\" -o app && objcopy --compress-debug-sections=zlib-gnu app");
  for (const std::string dwz : {"dwz", "dwz --dwarf-5"})
    expect_inlined("gcc -O2 -g \"$0\" -o app && cp app twin && " + dwz + " -m shared app twin");
}

TEST(DebugInformation, OfAnotherBuildIsNotUsed) {
  const TempDir work;
  MustRun({"sh", "-c",
           "gcc -O2 -g -gsplit-dwarf -c \"$0\" -o app.o && gcc app.o -o app && gcc -O1 -g "
           "-gsplit-dwarf -DSpin=Wrong -c \"$0\" -o app.o",
           Workload("../programs/recursion.c")},
          {.folder = work.path()});
  const Folded folded = Recorded({work / "app", "1", "0.2"}).folded;
  ExpectCalls(folded, {"main", "Recurse", "Leaf"});
  EXPECT_EQ(folded.Share("Wrong"), 0);
}

TEST(Overloads, AndStaticNamesakesAreRowsOfTheirOwn) {
  const TempDir work;
  const std::string spin = "{ for (volatile int i = 0; i < 50000000;) i = i + 1; }\n";
  WriteFile(work / "a.cc", "void Add(int) " + spin + "void Add(double) " + spin +
                               "static void Own() " + spin +
                               "void B(); int main() { Add(1); Add(1.0); Own(); B(); }");
  WriteFile(work / "b.cc", "static void Own() " + spin + "void B() { Own(); }");
  for (const char* debug : {"-g", "-g0"}) {
    MustRun({"g++", debug, "a.cc", "b.cc", "-o", "app"}, {.folder = work.path()});
    const Folded folded = Recorded({work / "app"}).folded;
    for (const char* name : {"Add(int)", "Add(double)", "Own (a.cc*)", "Own (b.cc*)"})
      EXPECT_GT(folded.Share(name), 0) << debug << " " << name << folded.Heaviest();
  }
}

}  // namespace
}  // namespace isoprof::test
