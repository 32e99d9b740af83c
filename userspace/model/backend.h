// A backend interrupts threads and copies; it knows nothing of unwinding or names. The recorder's
// thread makes every call.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/backend_options.h"
#include "model/capture.h"
#include "model/mapping.h"

struct isoprof_recipe;
struct isoprof_region;

namespace isoprof {

using Environment = std::map<std::string, std::string>;

// A thread that may be no target's. Its names are empty if the recorder may not see them.
struct Waker {
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string_view name;
  std::string_view process_name;
};

// Gets captures, and the changes to their processes, in the order in which they happened.
class CaptureSink {
 public:
  virtual ~CaptureSink() = default;

  virtual void OnCapture(const Capture& capture) = 0;
  virtual void OnLoss(uint64_t samples, int64_t weight) = 0;
  // For a wake that has no capture.
  virtual void OnWake(const Wake&, const Waker&) {}
  // For a block that a capture may have had.
  virtual void OnFree(uint32_t /*pid*/, uint64_t /*block*/, int64_t /*time_ns*/) {}

  // Changes are reported only for processes that the sink follows.
  virtual bool Follows(uint32_t pid) = 0;
  virtual void OnMapping(uint32_t pid, const Mapping& mapping) = 0;
  // A new thread, if the pids are equal.
  virtual void OnFork(uint32_t parent_pid, uint32_t parent_tid, uint32_t pid, uint32_t tid) = 0;
  virtual void OnExec(uint32_t pid, std::string_view name) = 0;
  // Its exec is about to make it a target of a wide scope. Any other is known by its first capture.
  virtual void OnEntering(uint32_t /*pid*/, uint32_t /*parent_pid*/) {}
  virtual void OnThreadName(uint32_t pid, uint32_t tid, std::string_view name) = 0;
  virtual void OnThreadExit(uint32_t pid, uint32_t tid) = 0;
  // The process has ended, or one that is no target has taken over its pid.
  virtual void OnProcessGone(uint32_t pid) = 0;
  // Changes from this point of the stream until `until_ns` may be missing, for any process. Those
  // that do come are true.
  virtual void OnChangesLost(int64_t until_ns) = 0;
  // The same for one process.
  virtual void OnChangesLostOf(uint32_t pid, int64_t until_ns) = 0;

  virtual void OnTally(std::string_view name, uint64_t increment) = 0;
  virtual void OnNote(const std::string& text) = 0;
  // A note that holds for the rest of the run, so that every later piece of a long run has it.
  virtual void OnLastingNote(const std::string& text) = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;
  // What it can deliver of the rate that was asked for.
  virtual uint32_t rate_hz() const = 0;
  // If not, children and execs are known only by the regions that they hand over, and code may be
  // mapped without a word.
  virtual bool sees_every_change() const { return true; }

  // Null unless the scope is wide.
  virtual const ScopeWatch* scope() const { return nullptr; }

  // CPU time that the system counts as the targets', but that was the backend's own.
  virtual int64_t own_time_in_targets_ns() const { return 0; }

  // Adds to the variables that the program will be launched with, or refuses it.
  virtual Status PrepareLaunch(const std::string& /*program*/, Environment&) { return {}; }

  virtual Status AddTarget(uint32_t pid, TargetStart start) = 0;
  // The processes that it samples now, for a recorder that has lost changes. Nothing if the
  // backend does not follow children by itself.
  virtual std::optional<std::vector<uint32_t>> ListTargets() { return std::nullopt; }
  // A backend may tell of a target's child or exec, and yet have missed it for sampling. These two
  // mend that, and return whether it was so. A `parent_pid` of 0 passes no recipe on.
  virtual bool MakeUpForFork(uint32_t /*pid*/, uint32_t /*parent_pid*/) { return false; }
  virtual bool MakeUpForExec(uint32_t /*pid*/) { return false; }
  virtual bool MayHaveMissedForks() { return false; }
  // The recorder's view of the target's region. An exec clears it, and a child does not inherit it.
  // It may come just before AddTarget(), so that not even the first capture lacks its slot.
  virtual Status SetRegion(uint32_t pid, const std::shared_ptr<isoprof_region>& region) = 0;
  // What to read at each capture of the target, from now until its next exec. It too may come
  // before AddTarget(). One with the id 0 stands for none.
  virtual Status SetRecipe(uint32_t /*pid*/, const isoprof_recipe&) { return {}; }
  virtual Status SetRate(double rate_hz) = 0;
  // Wait() also returns when this descriptor becomes readable.
  virtual Status WakeOn(intptr_t handle) = 0;
  virtual Status Start() = 0;
  virtual void Stop() = 0;

  // Takes the captures that it has put off, such as those of threads that are still waiting.
  virtual void CatchUp() {}
  // The function around an address of a capture's kernel frames; empty if it has no name.
  virtual std::string KernelFunctionAt(uint64_t /*address*/) { return {}; }

  // The path of a capture's cgroup; empty if it is not known.
  virtual std::string CgroupPathOf(uint64_t /*id*/) { return {}; }

  // Returns when a ring needs draining, or after the timeout.
  virtual void Wait(int64_t timeout_ns) = 0;
  // The same, but it also returns soon after a capture, an exec or an exit of any target. Returns
  // false at once if it cannot do that, or if something has happened already.
  virtual bool Doze(int64_t /*timeout_ns*/) { return false; }
  // Sends all that happened before `until_ns`, which is in the past.
  virtual void Drain(int64_t until_ns, CaptureSink& sink) = 0;
};

// The timer period for a rate. It is 0.6% off the round number, so that it cannot lock onto work
// that repeats at such a period.
constexpr int64_t PeriodOfRate(double rate_hz) {
  return static_cast<int64_t>(993'819'661 / rate_hz);
}

}  // namespace isoprof
