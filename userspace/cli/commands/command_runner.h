// Runs the shell commands of `compare`, with no input and their output discarded. Each recording is
// made by an `isoprof record` of its own, since that gives up root for good once it has started.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/commands/compare_command.h"
#include "compat/child_process.h"
#include "compat/user.h"

namespace isoprof {

class CommandRunner {
 public:
  static Result<std::unique_ptr<CommandRunner>> Create(const CompareArguments& arguments);
  explicit CommandRunner(const CompareArguments& arguments) : arguments_(arguments) {}
  CommandRunner(const CommandRunner&) = delete;
  CommandRunner& operator=(const CommandRunner&) = delete;
  // Removes the recordings.
  ~CommandRunner();

  // Both fail if the command does, or if this process is asked to stop. `role` is what an error
  // calls the command.
  Status Run(const char* role, const std::string& command);
  // Returns the recording's path.
  Result<std::string> Record(const char* role, const std::string& command);

  const std::optional<User>& caller() const { return caller_; }
  // The signal that asked to stop, or 0.
  int stop_signal() const { return stop_signal_; }

 private:
  Status MakeFolder();
  Result<int> Wait(const LaunchOptions& options);

  const CompareArguments& arguments_;
  std::shared_ptr<const Inheritance> inheritance_ = SaveInheritance();
  std::optional<User> caller_;
  std::string shell_;
  std::string folder_;
  size_t recordings_ = 0;
  int stop_signal_ = 0;
};

}  // namespace isoprof
