// An unmodified Python gives its known answers through its own logs.
#include "tests/runtimes/support.h"

namespace isoprof::test {
namespace {

// Its trampolines keep no frame pointer, and it writes the end of its jitdump when it exits.
TEST_F(Runtime, PythonWithItsOwnLogsHasItsCallers) {
  WriteFile(work / "a.py", R"(import os
def inner(): return sum(i * i for i in range(10_000_000))
def outer(): return inner()
print("pid", os.getpid(), outer()))");
  for (const char* log : {"perf", "perf_jit"}) {
    const Recorded run = Record({"python3.13", "-X", log, "a.py"});
    const std::string pid = Match(run.outcome.out, "pid ([0-9]+)");
    for (const std::string& path : {"/tmp/perf-" + pid + ".map", "/tmp/jit-" + pid + ".dump"})
      std::remove(path.c_str());
    EXPECT_GT(run.folded.With("_start").With("*outer*").With("*inner*").Seconds(),
              0.85 * run.folded.Seconds())
        << kStatistical << log << run.folded.Heaviest();
  }
}

}  // namespace
}  // namespace isoprof::test
