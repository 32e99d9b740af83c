#include "cli/record_targets.h"

#include <set>
#include <utility>

#include "compat/process_watch.h"

namespace isoprof {
namespace {

class LaunchedCommand final : public Targets {
 public:
  LaunchedCommand(LaunchOptions options, std::shared_ptr<const Inheritance> inheritance, bool adapt)
      : options_(std::move(options)), inheritance_(std::move(inheritance)), adapt_(adapt) {}

  std::string Describe() const override {
    std::string text;
    for (const std::string& word : options_.arguments) text += (text.empty() ? "" : " ") + word;
    return text;
  }

  Status AddTo(Recorder& recorder) override {
    ISOPROF_ASSIGN(options_.environment, recorder.LaunchEnvironment(options_.program));
    if (adapt_) recorder.AdaptLaunch(launch_);
    ISOPROF_ASSIGN(child_, ChildProcess::LaunchHeld(options_, *inheritance_));
    ISOPROF_ASSIGN(watch_, ProcessWatch::Open(child_->pid()));
    return recorder.AddTarget(child_->pid(), TargetStart::kAtExec);
  }

  std::optional<CommandFailure> Release() override {
    watch_->StartCounting();
    return child_->Release();
  }

  bool HaveEnded() override { return child_->Exit().has_value(); }
  void Forward(const StopRequest& request) override { child_->Forward(request); }

  int64_t CpuTime() override {
    // In this order, a command that ends just now is counted by one or the other.
    const std::optional<int64_t> so_far = watch_->CpuTime();
    const std::optional<ChildExit> exit = child_->Exit();
    return exit ? exit->cpu_time_ns : so_far.value_or(0);
  }

  std::optional<int> ExitCode() override {
    const std::optional<ChildExit> exit = child_->Exit();
    return exit ? std::optional(exit->code) : std::nullopt;
  }

 private:
  LaunchOptions options_;
  const std::shared_ptr<const Inheritance> inheritance_;
  const bool adapt_;
  Launch launch_{options_, *inheritance_};
  std::unique_ptr<ChildProcess> child_;
  std::unique_ptr<ProcessWatch> watch_;
};

class RunningProcesses final : public Targets {
 public:
  explicit RunningProcesses(std::vector<std::unique_ptr<ProcessWatch>> watches)
      : watches_(std::move(watches)) {}

  std::string Describe() const override {
    std::string pids;
    for (const auto& watch : watches_) {
      pids += (pids.empty() ? "" : ", ") + std::to_string(watch->pid());
    }
    return (watches_.size() == 1 ? "process " : "processes ") + pids;
  }

  Status AddTo(Recorder& recorder) override {
    for (const auto& watch : watches_) {
      ISOPROF_TRY(recorder.AddTarget(watch->pid(), TargetStart::kNow));
    }
    return {};
  }

  std::optional<CommandFailure> Release() override {
    for (const auto& watch : watches_) watch->StartCounting();
    return std::nullopt;
  }

  bool HaveEnded() override {
    for (const auto& watch : watches_) {
      // Each also notes its CPU time.
      if (watch->HasEnded() && ended_.insert(watch->pid()).second) just_ended_ = watch->pid();
    }
    return ended_.size() == watches_.size();
  }

  std::optional<uint32_t> TakeEnded() override { return std::exchange(just_ended_, std::nullopt); }

  void Forward(const StopRequest&) override {}

  int64_t CpuTime() override {
    int64_t total = 0;
    for (const auto& watch : watches_) {
      const std::optional<int64_t> time = watch->CpuTime();
      if (!time) return 0;
      total += *time;
    }
    return total;
  }

  std::optional<int> ExitCode() override { return 0; }

 private:
  const std::vector<std::unique_ptr<ProcessWatch>> watches_;
  std::set<uint32_t> ended_;
  std::optional<uint32_t> just_ended_;
};

}  // namespace

std::unique_ptr<Targets> Targets::ForCommand(LaunchOptions options,
                                             std::shared_ptr<const Inheritance> inheritance,
                                             bool adapt) {
  return std::make_unique<LaunchedCommand>(std::move(options), std::move(inheritance), adapt);
}

Result<std::unique_ptr<Targets>> Targets::ForProcesses(const std::vector<uint32_t>& pids) {
  std::vector<std::unique_ptr<ProcessWatch>> watches;
  for (const uint32_t pid : std::set(pids.begin(), pids.end())) {
    ISOPROF_ASSIGN(watches.emplace_back(), ProcessWatch::Open(pid));
  }
  return std::unique_ptr<Targets>(std::make_unique<RunningProcesses>(std::move(watches)));
}

}  // namespace isoprof
