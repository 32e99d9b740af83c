#include "cli/commands/command_runner.h"

#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <random>
#include <thread>

#include "base/text.h"
#include "cli/shared/messages.h"
#include "cli/values/values.h"
#include "compat/output_file.h"
#include "compat/process.h"
#include "compat/stop_signals.h"

namespace isoprof {
namespace {

// The shell does it, so that `record` keeps its own stderr.
std::string Silenced(const std::string& command) {
  return "exec </dev/null >/dev/null 2>&1\n" + command;
}

Error Failure(const char* role, const std::string& command, int code) {
  return {fmt::format("{} failed with exit code {}: {}\nRun it by itself to see its output", role,
                      code, Printable(command))};
}

}  // namespace

Result<std::unique_ptr<CommandRunner>> CommandRunner::Create(const CompareArguments& arguments) {
  auto runner = std::make_unique<CommandRunner>(arguments);
  CatchStopSignals();
  ISOPROF_ASSIGN(runner->caller_, SudoCaller());
  if (const auto failure = FindProgram("sh", runner->shell_)) return failure->error;
  ISOPROF_TRY(WithFileRightsOf(runner->caller_, [&] { return runner->MakeFolder(); }));
  return runner;
}

Status CommandRunner::MakeFolder() {
  namespace fs = std::filesystem;
  std::error_code failure;
  const fs::path path = fs::temp_directory_path(failure) /
                        ("isoprof-compare-" + std::to_string(std::random_device()()));
  if (failure || !fs::create_directory(path, failure))
    return Error{"cannot make a folder for the recordings in TMPDIR: " + failure.message()};
  fs::permissions(path, fs::perms::owner_all, failure);
  const std::u8string text = path.u8string();
  folder_.assign(text.begin(), text.end());
  return {};
}

CommandRunner::~CommandRunner() {
  if (folder_.empty()) return;
  (void)WithFileRightsOf(caller_, [&] {
    std::error_code ignored;
    std::filesystem::remove_all(PathOfUtf8(folder_), ignored);
    return Status();
  });
}

Result<int> CommandRunner::Wait(const LaunchOptions& options) {
  ISOPROF_ASSIGN(const auto child, ChildProcess::LaunchHeld(options, *inheritance_));
  if (const std::optional<CommandFailure> failure = child->Release()) return failure->error;
  for (bool has_ended = false; !has_ended;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    has_ended = child->Exit().has_value();
    if (const std::optional<StopRequest> request = TakeStopRequest()) {
      stop_signal_ = request->signal;
      child->Forward(*request);
    }
  }
  if (stop_signal_ != 0) return Error{"stopped before the answer was clear"};
  return child->Exit()->code;
}

Status CommandRunner::Run(const char* role, const std::string& command) {
  ISOPROF_ASSIGN(const int code, Wait({.program = shell_,
                                       .arguments = {"sh", "-c", Silenced(command)},
                                       .user = arguments_.stay_root ? std::nullopt : caller_}));
  return code == 0 ? Status() : Failure(role, command, code);
}

Result<std::string> CommandRunner::Record(const char* role, const std::string& command) {
  const std::string path = fmt::format("{}/{}.isoprof", folder_, ++recordings_);
  const BackendOptions& sampling = arguments_.sampling;
  LaunchOptions record{
      OwnProgramPath(),
      {"isoprof", "record", "--quiet", "--output", path,
       fmt::format("--rate={:.0f}", sampling.rate_hz),
       fmt::format("--mode={}", ChoicesOf("--mode")[static_cast<size_t>(sampling.mode)]),
       fmt::format("--backend={}", ChoicesOf("--backend")[static_cast<size_t>(sampling.backend)])}};
  if (arguments_.stay_root) record.arguments.emplace_back("--stay-root");
  record.arguments.insert(record.arguments.end(), {"--", shell_, "-c", Silenced(command)});
  ISOPROF_ASSIGN(const int code, Wait(record));
  if (code == kExitRecordFailure)
    return Error{fmt::format("{} could not be recorded, or failed with exit code {}", role, code)};
  if (code != 0) return Failure(role, command, code);
  return path;
}

}  // namespace isoprof
