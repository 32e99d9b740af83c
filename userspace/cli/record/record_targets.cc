#include "cli/record/record_targets.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <set>
#include <utility>

#include "base/units.h"
#include "compat/pace.h"
#include "compat/process_watch.h"

namespace isoprof {
namespace {

class LaunchedCommand final : public Targets {
 public:
  LaunchedCommand(LaunchOptions options, std::shared_ptr<const Inheritance> inheritance,
                  std::optional<LaunchPolicy> policy)
      : options_(std::move(options)), inheritance_(std::move(inheritance)) {
    if (policy) launch_.emplace(options_, *inheritance_, *policy);
  }

  std::string Describe() const override {
    std::string text;
    for (const std::string& word : options_.arguments) text += (text.empty() ? "" : " ") + word;
    return text;
  }

  Status AddTo(Recorder& recorder) override {
    ISOPROF_ASSIGN(options_.environment, recorder.LaunchEnvironment(options_.program));
    if (launch_) recorder.AdaptLaunch(*launch_);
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
  std::optional<Launch> launch_;
  std::unique_ptr<ChildProcess> child_;
  std::unique_ptr<ProcessWatch> watch_;
};

class RunningProcesses final : public Targets {
 public:
  RunningProcesses(std::vector<std::unique_ptr<ProcessWatch>> watches, bool with_children,
                   std::vector<std::string> notes)
      : watches_(std::move(watches)), with_children_(with_children), notes_(std::move(notes)) {}

  std::string Describe() const override {
    std::string pids;
    for (const auto& watch : watches_) {
      pids += (pids.empty() ? "" : ", ") + std::to_string(watch->pid());
    }
    return (watches_.size() == 1 ? "process " : "processes ") + pids +
           (with_children_ ? " and children" : "");
  }

  Status AddTo(Recorder& recorder) override {
    for (const auto& watch : watches_) {
      ISOPROF_TRY(recorder.AddTarget(watch->pid(), TargetStart::kNow));
    }
    return {};
  }

  std::string OnStarted(Recorder& recorder) override { return AddChildrenTo(recorder), ""; }

  void AddChildrenTo(Recorder& recorder) {
    for (const std::string& note : notes_) recorder.Note(note);
    std::deque<uint32_t> unseen;
    for (const auto& watch : watches_) AddChildrenOf(*watch, unseen);
    size_t left_out = 0;
    for (; !unseen.empty(); unseen.pop_front()) {
      auto child = ProcessWatch::Open(unseen.front());
      if (!child.ok() || recorder.Follows(unseen.front())) continue;
      if (!with_children_) {
        ++left_out;
        AddChildrenOf(**child, unseen);
        continue;
      }
      const Status added = recorder.AddTarget(unseen.front(), TargetStart::kNow);
      AddChildrenOf(**child, unseen);
      if (added.ok()) {
        children_.push_back(std::move(*child));
      } else if (!(*child)->HasEnded()) {
        recorder.Note(added.error().message);
      }
    }
    if (left_out == 0) return;
    recorder.Note(fmt::format(
        "{} child {} already running, and left out; add --children for {}", FormatCount(left_out),
        left_out == 1 ? "process was" : "processes were", left_out == 1 ? "it" : "them"));
  }

  std::optional<CommandFailure> Release() override {
    for (const auto* list : {&watches_, &children_}) {
      for (const auto& watch : *list) watch->StartCounting();
    }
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
    for (const auto* list : {&watches_, &children_}) {
      for (const auto& watch : *list) {
        const std::optional<int64_t> time = watch->CpuTime();
        if (!time) return 0;
        total += *time;
      }
    }
    return total;
  }

  std::optional<int> ExitCode() override { return 0; }

 private:
  static void AddChildrenOf(const ProcessWatch& watch, std::deque<uint32_t>& pids) {
    for (const uint32_t pid : watch.Children()) pids.push_back(pid);
  }

  std::vector<std::unique_ptr<ProcessWatch>> watches_;
  std::vector<std::unique_ptr<ProcessWatch>> children_;  // the recording does not wait for these
  const bool with_children_;
  const std::vector<std::string> notes_;
  std::set<uint32_t> ended_;
  std::optional<uint32_t> just_ended_;
};

class ProcessesOfScope final : public Targets {
 public:
  explicit ProcessesOfScope(Scope scope) : scope_(std::move(scope)) {}

  std::string Describe() const override {
    if (scope_.all) return "all processes";
    if (!scope_.cgroup.empty()) return "cgroup " + scope_.cgroup;
    return fmt::format("processes named {}", fmt::join(scope_.names, " or "));
  }

  Status AddTo(Recorder&) override { return {}; }

  std::string OnStarted(Recorder& recorder) override {
    recorder_ = &recorder;
    if (scope_.all || !recorder.scope()->List().empty()) return {};
    return "no such process runs yet; waiting for one";
  }

  std::optional<CommandFailure> Release() override {
    first_ns_ = recorder_->scope()->CpuTime();
    return std::nullopt;
  }

  bool HaveEnded() override {
    if (!recorder_ || !looks_.IsDue() || !recorder_->scope()->HasEnded()) return has_ended_;
    recorder_->Note("the recording ends here, since its cgroup was removed, as by a restart");
    return has_ended_ = true;
  }

  void Forward(const StopRequest&) override {}

  // The recorder is about to go.
  int64_t CpuTime() override {
    const std::optional<int64_t> last_ns = std::exchange(recorder_, nullptr)->scope()->CpuTime();
    return first_ns_ && last_ns ? *last_ns - *first_ns_ : 0;
  }

  std::optional<int> ExitCode() override { return 0; }

 private:
  const Scope scope_;
  Recorder* recorder_ = nullptr;
  Pace looks_{250 * kMillisecond};
  std::optional<int64_t> first_ns_;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Targets> Targets::ForScope(const Scope& scope) {
  return std::make_unique<ProcessesOfScope>(scope);
}

std::unique_ptr<Targets> Targets::ForCommand(LaunchOptions options,
                                             std::shared_ptr<const Inheritance> inheritance,
                                             std::optional<LaunchPolicy> policy) {
  return std::make_unique<LaunchedCommand>(std::move(options), std::move(inheritance), policy);
}

Result<std::unique_ptr<Targets>> Targets::ForProcesses(const std::vector<uint32_t>& pids,
                                                       bool with_children) {
  std::vector<std::unique_ptr<ProcessWatch>> watches;
  std::vector<std::string> notes;
  Error gone;
  for (const uint32_t pid : std::set(pids.begin(), pids.end())) {
    auto watch = ProcessWatch::Open(pid);
    if (watch.ok()) {
      watches.push_back(std::move(*watch));
    } else if (ProcessWatch::IsGone(pid)) {
      notes.push_back(fmt::format("process {} had already ended, and was left out", pid));
      gone = watch.error();
    } else {
      return watch.error();
    }
  }
  if (watches.empty()) return gone;
  return std::unique_ptr<Targets>(
      std::make_unique<RunningProcesses>(std::move(watches), with_children, std::move(notes)));
}

}  // namespace isoprof
