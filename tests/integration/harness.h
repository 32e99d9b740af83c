// What integration tests share: folders, processes, the built programs and isoprof's outputs.
// A helper that cannot do its job throws, which fails the test that called it.
#pragma once

#include <gtest/gtest.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/statistical.h"

// Skips the test if `reason` is not empty. When the variable CI is set, fails it instead.
#define SKIP_BECAUSE(reason)                            \
  if (const std::string why = (reason); !why.empty()) { \
    if (::isoprof::test::InCi()) FAIL() << why;         \
    GTEST_SKIP() << why;                                \
  }                                                     \
  static_assert(true)
#define REQUIRE_BPF() SKIP_BECAUSE(::isoprof::test::WhyNoBpf())
#define REQUIRE_ROOT() SKIP_BECAUSE(::isoprof::test::WhyNotRoot())
#define REQUIRE_NAMESPACES() SKIP_BECAUSE(::isoprof::test::WhyNoNamespaces())

namespace isoprof::test {

using Words = std::vector<std::string>;
Words operator+(Words first, const Words& second);

bool InCi();
std::string Cpu();  // as uname names it
std::string WhyNoBpf();
std::string WhyNotRoot();
std::string WhyNoNamespaces();

// A suite whose parameter is the backend. ON_BOTH_BACKENDS runs it on each.
class BothBackends : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "bpf") return;
    REQUIRE_BPF();
  }
};
#define ON_BOTH_BACKENDS(suite)                                         \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("bpf", "fallback"), \
                           [](const auto& test) { return test.param; })

// Files.

// A new folder that every user may write to, removed with its contents.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  Words List() const;  // sorted names

 private:
  std::string path_;
};

std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, std::string_view text);
void CopyFile(const std::string& from, const std::string& to);
bool Exists(const std::string& path);
uint64_t FileSize(const std::string& path);  // 0 if there is none

std::string Isoprof();
std::string Library();                          // the shared libisoprof
std::string Program(const std::string& name);   // "split" is made from tests/programs/split.c
std::string Workload(const std::string& name);  // a file in tests/workloads
// A copy of Isoprof() or a Program() that every user can run, beside the libraries that it needs.
std::string Staged(const std::string& program);

// Processes.

struct RunOptions {
  std::string input;                       // all of stdin
  std::map<std::string, std::string> env;  // added to ours, from which SUDO_* are removed
  std::string folder;                      // to run in
  std::string user;                        // to run as, such as "nobody"; needs root
  double timeout_s = 120;                  // for Wait()
  bool may_crash = false;                  // whether a signal such as SIGSEGV may end it
};

// As if "nobody" had called sudo. Needs root.
RunOptions UnderSudo(const std::string& folder = "");

struct Outcome {
  int code = 0;  // 128 + signal if it was killed
  std::string out;
  std::string err;
  double cpu_s = 0;         // with the children that it waited for
  uint64_t peak_bytes = 0;  // resident, of it or of the largest such child
};

// A program in a process group of its own, which the destructor kills. The test fails if the
// program has crashed, or if it or a child of it has printed a sanitizer's report.
class Process {
 public:
  explicit Process(const Words& command, const RunOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  std::string out() const;  // so far
  std::string err() const;
  void Signal(int signal) const;
  bool Running() const;
  Outcome Wait();

 private:
  TempDir streams_;
  std::string name_;
  double timeout_s_;
  bool may_crash_;
  pid_t pid_ = -1;
};

Outcome RunCommand(const Words& command, const RunOptions& options = {});
// The same, for a command that must exit with 0.
Outcome MustRun(const Words& command, const RunOptions& options = {});

[[nodiscard]] bool WaitUntil(const std::function<bool()>& condition, double timeout_s = 60);
double CpuSeconds(pid_t pid);
// Waits until the process has used this much more CPU time.
void WaitForCpu(pid_t pid, double seconds);
// The number after "KEY " at the start of a line, as the programs print their true CPU times.
double Printed(const std::string& out, const std::string& key);

// Outputs.

struct FoldedStack {
  Words frames;  // the root first
  double seconds = 0;

  // A pattern matches a whole frame; '*' in it stands for any text.
  size_t Count(std::string_view pattern) const;
  bool Has(std::string_view pattern) const { return Count(pattern) > 0; }
  // Whether these stand in this order, each called directly by the one before.
  bool HasCalls(const Words& patterns) const;
  Words UserFrames() const;
};
bool Matches(std::string_view text, std::string_view pattern);

struct Folded {
  std::vector<FoldedStack> stacks;

  Folded Where(const std::function<bool(const FoldedStack&)>& keep) const;
  Folded With(std::string_view pattern) const;
  double Seconds() const;
  double Share(const std::function<bool(const FoldedStack&)>& test) const;  // throws if empty
  double Share(std::string_view pattern) const;
  std::string Heaviest() const;  // a few stacks, for a failure's message
};
Folded ReadFolded(const std::string& path);

#ifdef ISOPROF_SANITIZED
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

struct ReportRow {
  std::string name;
  double self_s = 0;
  double total_s = 0;
  double idle_s = 0;  // isolates
};

struct Report {
  std::string backend;
  std::string mode;
  double rate_hz = 0;
  double duration_s = 0;
  uint64_t samples = 0;
  uint64_t lost = 0;
  uint64_t truncated = 0;
  uint64_t taken = 0;  // as the sampler counted them
  std::vector<ReportRow> rows;

  ReportRow Sum(std::string_view pattern) const;  // of the rows that match
};
// Runs `isoprof report --json`.
Report ReadReport(const std::string& recording, const Words& options = {});

// The ticks that the host has taken from this virtual machine since the test began, if that may be
// one stall long enough to count as lost. It is 0 on a machine that has its CPUs to itself.
uint64_t TicksLostToHost(const Report& report);
// The seconds of one such stall, which is 0.1 at most. A thread's clock may count them as its own.
double StallOfHost();

// Runs `isoprof record OPTIONS -- COMMAND`, which must succeed, and keeps what it made.
struct Recorded {
  explicit Recorded(const Words& command, const Words& options = {}, const RunOptions& run = {});

  TempDir dir;
  std::string recording = dir / "profile.isoprof";
  Outcome outcome;
  Folded folded;
};

// A recorder of a running process, which has begun to sample.
struct Attached {
  explicit Attached(const Process& target, const Words& options = {});

  uint64_t SamplesOnDisk() const;
  Outcome Stop();

  TempDir dir;
  std::string recording = dir / "profile.isoprof";
  std::string partial = recording + ".partial";
  Process recorder;
};

// On a busy machine a thread's every turn on a core may gain or lose a sample. At 1,000 Hz that
// comes to 3% of half a second, so the tests that compare times sample faster.
constexpr char kFast[] = "--rate=4000";
// This expectation is statistical.
void ExpectWithin5Percent(const std::string& what, double sampled_s, double true_s);

}  // namespace isoprof::test
