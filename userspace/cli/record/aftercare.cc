#include "cli/record/aftercare.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/attempt.h"
#include "base/text.h"
#include "base/throwing.h"
#include "base/units.h"
#include "cli/shared/messages.h"
#include "compat/stop_signals.h"

namespace isoprof {
namespace {

// So many sets of files beyond --keep-files stay for a command that lags.
constexpr size_t kMostSpared = 2;
constexpr size_t kMostWaiting = 10'000;

}  // namespace

Result<std::unique_ptr<Aftercare>> Aftercare::Create(
    const RecordArguments& arguments, const std::optional<User>& caller,
    std::shared_ptr<const Inheritance> inheritance) {
  auto care = std::make_unique<Aftercare>();
  care->owner_ = caller;
  if (!arguments.on_file.empty()) {
    ISOPROF_ASSIGN(care->command_,
                   FileCommand::Create(arguments.on_file, caller, std::move(inheritance)));
  }
  if (!arguments.keep_files) return care;
  care->most_kept_ = *arguments.keep_files;
  ISOPROF_TRY(WithFileRightsOf(
      caller, [&] { return Attempt([&] { care->kept_.emplace(arguments.outputs); }); }));
  return care;
}

Aftercare::~Aftercare() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(mutex_);
  is_abandoned_ = true;
  lock.unlock();
  changed_.notify_all();
  thread_.join();
}

void Aftercare::OnCommitted(const std::vector<Output>& outputs) {
  std::vector<std::string> paths;
  for (const Output& output : outputs) paths.push_back(output.path);
  // Held from here, so that a file is never trimmed between its listing and its queueing.
  std::unique_lock files_lock(files_mutex_);
  if (kept_) (void)WithFileRightsOf(owner_, [&] { return Attempt([&] { kept_->Add(paths); }); });
  if (command_) {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable()) thread_ = std::thread([this] { RunCommands(); });
    waiting_.push_back(paths);
    if (waiting_.size() > (kept_ ? most_kept_ + kMostSpared : kMostWaiting)) {
      trouble_.push_back("--on-file cannot keep up, and skips " + Printable(waiting_[1].front()));
      waiting_.erase(waiting_.begin() + 1);
    }
    changed_.notify_all();
  }
  files_lock.unlock();
  Trim();
}

void Aftercare::Trim() {
  if (!kept_) return;
  const std::lock_guard files_lock(files_mutex_);
  std::unique_lock lock(mutex_);
  std::set<std::string> spared;
  for (const std::vector<std::string>& paths : waiting_) spared.insert(paths.begin(), paths.end());
  lock.unlock();
  std::vector<Error> failures;
  (void)WithFileRightsOf(
      owner_, [&] { return Attempt([&] { failures = kept_->Trim(most_kept_, spared); }); });
  lock.lock();
  for (const Error& failure : failures) trouble_.push_back("--keep-files: " + failure.message);
}

void Aftercare::RunCommands() {
  std::unique_lock lock(mutex_);
  const auto run_first = [&] {
    const std::vector<std::string> paths = waiting_.front();
    for (const std::string& path : paths) {
      if (is_abandoned_) return;
      lock.unlock();
      const Status ran = Attempt([&] { return command_->Run(path, is_abandoned_); });
      lock.lock();
      if (!ran.ok())
        trouble_.push_back("--on-file failed for " + Printable(path) + ": " + ran.error().message);
    }
  };
  while (true) {
    changed_.wait(lock, [this] { return is_abandoned_ || !waiting_.empty(); });
    if (is_abandoned_) return;
    if (CanThrow()) (void)Attempt(run_first);
    waiting_.pop_front();
    lock.unlock();
    if (CanThrow()) (void)Attempt([this] { Trim(); });
    lock.lock();
    changed_.notify_all();
  }
}

void Aftercare::SayTrouble() {
  std::unique_lock lock(mutex_);
  const std::vector<std::string> trouble = std::exchange(trouble_, {});
  lock.unlock();
  for (const std::string& text : trouble) Say(text);
}

void Aftercare::Finish(bool quiet) {
  constexpr std::chrono::milliseconds kStep(100);
  constexpr int kStepsInSilence = 10;
  std::unique_lock lock(mutex_);
  for (int steps = 0; !changed_.wait_for(lock, kStep, [&] { return waiting_.empty(); }); ++steps) {
    const std::string left = FormatCount(waiting_.size()) + " left";
    if (steps == 0) SetAbortMessage("\nisoprof: no longer waiting for --on-file\n");
    if (steps == kStepsInSilence && !quiet) Say("waiting for --on-file: " + left);
    if (!TakeStopRequest()) continue;
    trouble_.push_back("no longer waiting for --on-file: " + left);
    break;
  }
  lock.unlock();
  SayTrouble();
}

}  // namespace isoprof
