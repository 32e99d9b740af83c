// What the contract tests share: a fixture, and owned copies of what the library shows or writes.
#pragma once

#include <gmock/gmock.h>
#include <isoprof/isoprof.h>

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "tests/contract/work.h"
#include "tests/support/statistical.h"

// Starts recording with these designated initializers, or skips the test if the backend cannot run.
#define START(...) \
  if (!Start({.size = sizeof(isoprof_sampling_options), __VA_ARGS__})) return

#define EXPECT_OK(call) EXPECT_EQ(call, ISOPROF_OK) << isoprof_last_error()

namespace contract {

using Names = std::vector<std::string>;
using NameSet = std::set<std::string>;

constexpr int64_t kMs = 1'000'000;

struct Frame {
  std::string function, file;
  uint32_t line, kind;
};

struct Sample {
  explicit Sample(const isoprof_sample& sample);

  size_t Count(const std::string& function) const;
  Names Functions() const;

  int64_t time_ns, weight_ns;
  isoprof_isolate isolate;
  std::string isolate_name, thread_name, vm_tag, user_tag;
  uint32_t tid, role;
  std::vector<Frame> frames;  // the leaf first, without the kernel's
};
using Samples = std::vector<Sample>;

struct Event {
  uint32_t kind, tid;
  int64_t time_ns, duration_ns;
  std::string isolate_name, thread_name, stream, name;
  uint64_t async_id;
  double value;
  Names args;  // each as "key=value"
  bool unfinished;
};

// An event of a Chrome trace.
struct TraceEvent {
  std::string name, phase, stream, track;
  double time_us, duration_us;
  std::string args;  // as JSON
};

struct Trace {
  explicit Trace(const std::string& path);

  // Those of the program, in the file's order.
  Names EventNames() const;
  // Fails the test unless there is exactly one.
  TraceEvent Only(const std::string& name) const;

  std::vector<TraceEvent> events;
  NameSet functions;  // of its samples
  int64_t samples = 0;
};

Samples Buffered(isoprof_isolate isolate = 0);
// Those that have `function` on their stack.
Samples In(const std::string& function, const Samples& samples = Buffered());
NameSet Distinct(const Samples& samples, std::string Sample::*field);
int64_t Weight(const Samples& samples);
int64_t MedianGap(const Samples& samples);
int64_t SampledTime(isoprof_isolate isolate = 0);

// Repeats `step` until `done`, and fails the test if that takes a minute.
void Until(const std::function<bool()>& done, const std::function<void()>& step);
// Repeats `step` until so much more time has been sampled.
void UntilSampled(
    int64_t time_ns, const std::function<void()>& step = [] { WorkA(1); });
void WorkIn(isoprof_isolate isolate, void (*work)(int), int units = 1);
void Instant(const char* stream, const std::string& name);

// In CI this fails instead.
void Skip(const std::string& reason);
bool Start(const isoprof_sampling_options& options);

// Runs a test in a folder of its own.
class InFolder : public testing::Test {
 protected:
  InFolder();
  ~InFolder() override;

 private:
  const std::filesystem::path previous_ = std::filesystem::current_path();
  std::filesystem::path folder_;
};

// Runs a test between isoprof_init and isoprof_shutdown.
class Contract : public InFolder {
 protected:
  void SetUp() override;
  void TearDown() override { isoprof_shutdown(); }

  static Trace Write(isoprof_isolate isolate = 0, bool per_thread = false);
  // For the stream recorder, with `this` as its data. Read `events_` once that has stopped.
  static void KeepEvent(const isoprof_event* event, void* self);
  // Shuts the library down, and returns what it counted during this test.
  std::map<std::string, int64_t> ShutDownAndCount();

  std::vector<Event> events_;

 private:
  void Init();

  std::mutex log_mutex_;
  std::map<std::string, int64_t> totals_, totals_before_;
};

}  // namespace contract
