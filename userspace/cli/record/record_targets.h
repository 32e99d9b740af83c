// What `record` records: a command that it launches, processes that already run, or a scope.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "compat/child_process.h"
#include "compat/stop_signals.h"
#include "recorder/recorder.h"

namespace isoprof {

class Targets {
 public:
  // Without a policy, the runtimes that it may start are given no flags.
  static std::unique_ptr<Targets> ForCommand(LaunchOptions options,
                                             std::shared_ptr<const Inheritance> inheritance,
                                             std::optional<LaunchPolicy> policy);
  // One that has ended is only a note, while others remain.
  static Result<std::unique_ptr<Targets>> ForProcesses(const std::vector<uint32_t>& pids,
                                                       bool with_children);
  static std::unique_ptr<Targets> ForScope(const Scope& scope);
  virtual ~Targets() = default;

  // For people.
  virtual std::string Describe() const = 0;

  // A command is launched, and held until Release().
  virtual Status AddTo(Recorder& recorder) = 0;
  // For a recorder that has started, and so follows any later child by itself. Returns what the
  // user should hear now, which is mostly nothing.
  virtual std::string OnStarted(Recorder&) { return {}; }
  // Sampling has started.
  virtual std::optional<CommandFailure> Release() = 0;

  virtual bool HaveEnded() = 0;
  // One of several processes that HaveEnded() has found to have ended, each once.
  virtual std::optional<uint32_t> TakeEnded() { return std::nullopt; }
  // Only a launched command hears of it.
  virtual void Forward(const StopRequest& request) = 0;
  // Since Release(), as the system counts it; 0 if unknown.
  virtual int64_t CpuTime() = 0;
  // What `record` exits with. Empty while there is a launched command to wait for.
  virtual std::optional<int> ExitCode() = 0;
};

}  // namespace isoprof
