#include "cli/record/file_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>

#include "base/text.h"
#include "compat/output_file.h"

namespace isoprof {

Result<FileCommand> FileCommand::Create(std::string text, std::optional<User> caller,
                                        std::shared_ptr<const Inheritance> inheritance) {
  FileCommand command;
  if (const auto failure = FindProgram("sh", command.shell_))
    return Error{"--on-file: " + failure->error.message};
  command.text_ = std::move(text);
  command.caller_ = std::move(caller);
  command.inheritance_ = std::move(inheritance);
  return command;
}

Status FileCommand::Run(const std::string& path, const std::atomic<bool>& is_abandoned) const {
  // The recorder may have become the caller by now.
  std::optional<User> user = NobodyIfRoot();
  if (user && caller_) user = caller_;
  // A whole path is never taken for an option. Our stdout may be the target's.
  const std::u8string whole = std::filesystem::absolute(PathOfUtf8(path)).u8string();
  const LaunchOptions options{.program = shell_,
                              .arguments = {"sh", "-c", "exec </dev/null >&2; " + text_ + " \"$@\"",
                                            "sh", std::string(whole.begin(), whole.end())},
                              .user = user,
                              .has_own_session = true};
  ISOPROF_ASSIGN(const auto child, ChildProcess::LaunchHeld(options, *inheritance_));
  if (const std::optional<CommandFailure> failure = child->Release()) return failure->error;
  for (int pause_ms = 1; !child->Exit(); pause_ms = std::min(2 * pause_ms, 100)) {
    if (is_abandoned) return {};
    std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms));
  }
  if (child->Exit()->code == 0) return {};
  std::string why = fmt::format("its exit code is {}", child->Exit()->code);
  const Status readable = WithFileRightsOf(user, [&]() -> Status {
    ISOPROF_TRY(File::Open(options.arguments.back()));
    return {};
  });
  if (user && !readable.ok())
    why += fmt::format(". It runs as {}, who {}", Printable(user->name), readable.error().message);
  return Error{why};
}

}  // namespace isoprof
