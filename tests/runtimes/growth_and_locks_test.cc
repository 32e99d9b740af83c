// Who makes the memory grow, and who holds the lock, in the script code of real runtimes.
#include "tests/integration/weights.h"
#include "tests/runtimes/support.h"

namespace isoprof::test {
namespace {

class Growth : public Runtime {
 protected:
  void ExpectSplit(const Words& command, double megabytes) const {
    const nlohmann::json report =
        ReportJson(Record(command, {"-e", "page-faults", "-c", "64KB"}).recording);
    EXPECT_NEAR(Shown("MB of three", SumOf(report, "total", "three") / kMb), 0.75 * megabytes,
                0.05 * 0.75 * megabytes)
        << kStatistical << command[0];
    EXPECT_NEAR(Shown("MB of one", SumOf(report, "total", "one") / kMb), 0.25 * megabytes,
                0.05 * 0.25 * megabytes)
        << kStatistical << command[0];
  }
};

TEST_F(Growth, IsSplitRightInPython) {
  // 400,000 objects, of which malloc makes 1,056 bytes each.
  ExpectSplit({"/usr/bin/python3", Workload("py_waits.py"), "grow"}, 400'000 * 1056 / kMb);
}

TEST_F(Growth, IsSplitRightInNode) {
  const Words command = {"node", Workload("node_growth.js")};
  ExpectSplit(command, 400);
}

class Locks : public Runtime {
 protected:
  static void ExpectHolder(const Recorded& run, const std::string& waits, const std::string& holds,
                           double least = 0.99) {
    EXPECT_GT(Shown("share of " + waits + " with the right waker",
                    ShareOfWaker(run.recording, waits, "holder", holds)),
              least)
        << kStatistical
        << MustRun({Isoprof(), "report", run.recording, "--by", "waker", "--focus", waits}).out;
  }
};

TEST_F(Locks, OfPythonLeadToTheirHolders) {
  for (const std::string& python : Listed("ISOPROF_PYTHONS")) {
    SCOPED_TRACE(python);
    ExpectHolder(Record({python, Workload("py_waits.py"), "lock"}, {"--mode", "wall"}), "want_lock",
                 "hold_lock");
    if (Matches(python, "*t/bin/python")) continue;  // It has no GIL.
    ExpectHolder(Record({python, Workload("py_waits.py"), "gil"}, {"--mode", "wall"}), "want_gil",
                 "hog_gil", 0.97);
  }
}

TEST_F(Locks, OfJavaLeadToTheirHolders) {
  MustRun({"javac", "-d", work.path(), Workload("Locks.java")});
  const Recorded run = Record({"java", "Locks"}, {"--mode", "wall"});
  ExpectHolder(run, "wantLock", "*holdLock");
  ExpectHolder(run, "wantMonitor", "*holdMonitor");
}

}  // namespace
}  // namespace isoprof::test
