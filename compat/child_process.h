// Runs a command as if the user had run it directly, but holds it before its first instruction
// until sampling is ready. Once released it depends on this process for nothing.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "compat/stop_signals.h"
#include "compat/user.h"

namespace isoprof {

// Why a command cannot run, with the exit code that a shell would give.
struct CommandFailure {
  static constexpr int kNotExecutable = 126;
  static constexpr int kNotFound = 127;

  Error error;
  int exit_code = kNotFound;
};

// Searches PATH as a shell does, with this thread's rights, and sets `path` to the program.
std::optional<CommandFailure> FindProgram(const std::string& name, std::string& path);

// What this process inherited and a child must inherit too: signal dispositions and mask, limits,
// and which standard streams are closed.
struct Inheritance;
// Call it before any of that is changed, and before any file is opened. It then raises this
// process's limit on descriptors.
std::shared_ptr<const Inheritance> SaveInheritance();

struct LaunchOptions {
  std::string program;                             // from FindProgram()
  std::vector<std::string> arguments;              // the first is the program's name
  std::map<std::string, std::string> environment;  // on top of this process's own
  std::optional<User> user;                        // with that user's groups, home and name
  // These two mean nothing on Windows.
  bool has_own_session = false;  // so that it cannot use the terminal, nor hear its keys
  bool is_silenced = false;      // its three streams are /dev/null
};

struct ChildExit {
  int code = 0;             // 128 + the signal, if one ended it
  int64_t cpu_time_ns = 0;  // with that of the children that it waited for
};

class ChildProcess {
 public:
  static Result<std::unique_ptr<ChildProcess>> LaunchHeld(const LaunchOptions& options,
                                                          const Inheritance& inheritance);
  // A child that is still held ends without having run. One that was released runs on.
  virtual ~ChildProcess() = default;

  virtual uint32_t pid() const = 0;
  // Returns once the program has started, or has failed to.
  virtual std::optional<CommandFailure> Release() = 0;
  // Passes the request on, unless the child has had it already.
  virtual void Forward(const StopRequest& request) = 0;
  // Does not wait. Empty while the child runs.
  virtual std::optional<ChildExit> Exit() = 0;
};

}  // namespace isoprof
