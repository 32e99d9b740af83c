#include "cli/record/record_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

#include "base/attempt.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/record/record_summary.h"
#include "cli/record/record_targets.h"
#include "cli/shared/messages.h"
#include "compat/priority.h"
#include "compat/process.h"
#include "compat/stop_signals.h"
#include "recorder/drive.h"

namespace isoprof {
namespace {

// How long a command that was asked to stop is still recorded.
constexpr int64_t kTimeToStop = kSecond;

std::optional<LaunchPolicy> PolicyOf(const RecordArguments& arguments, bool is_in_pieces) {
  if (arguments.no_runtime_flags) return std::nullopt;
  const auto is_trace = [](const std::string& path) {
    const Result<Format> format = FormatOfPath(path);
    return format.ok() && (*format == Format::kChrome || *format == Format::kChromeGzip ||
                           *format == Format::kPerfetto);
  };
  // A runtime's own trace is read at its end, and in a run of days would only fill the disk.
  const bool is_refused = is_in_pieces || AsciiLower(Trim(arguments.streams)) == "none";
  const bool is_asked_for =
      !arguments.streams.empty() || std::ranges::any_of(arguments.outputs, is_trace);
  return LaunchPolicy{arguments.runtime_flags, is_refused     ? Timeline::kNever
                                               : is_asked_for ? Timeline::kAskedFor
                                                              : Timeline::kIfHarmless};
}

class RecordRun final : private Driver {
 public:
  RecordRun(const RecordArguments& arguments, RunPlan& plan, Targets& targets, RecordVoice& voice)
      : arguments_(arguments),
        plan_(plan),
        targets_(targets),
        voice_(voice),
        files_(std::move(plan.files)) {}

  int Run() {
    if (const Status started = StartSampling(); !started.ok()) {
      return Fail(started.error(), plan_.failure_code);
    }
    if (const std::optional<StopRequest> request = TakeStopRequest()) {
      return Fail(Error{"stopped before the recording began"}, 128 + request->signal);
    }
    if (const std::optional<CommandFailure> failure = targets_.Release()) {
      return Fail(failure->error, failure->exit_code);
    }
    // The command runs now, so no failure may skip the wait for it.
    Record();
    const int exit_code = WaitForCommand();
    return voice_.has_failed() ? plan_.failure_code : exit_code;
  }

 private:
  Status StartSampling() {
    ISOPROF_ASSIGN(recorder_, Recorder::Create({.sampling = arguments_.sampling,
                                                .command = targets_.Describe(),
                                                .streams = arguments_.streams,
                                                .merges_traces = !arguments_.traces.empty(),
                                                .horizon_ns = plan_.horizon_ns},
                                               files_->sink()));
    if (!recorder_->why_not_bpf().empty())
      voice_.Tell("using the fallback: " + recorder_->why_not_bpf());
    ISOPROF_TRY(targets_.AddTo(*recorder_));
    // Both come after the command's fork, and before the recorder's other threads start.
    HurryCurrentThread();
    ShedCapabilities();
    ISOPROF_TRY(recorder_->Start());
    if (const std::string remark = targets_.OnStarted(*recorder_); !remark.empty())
      voice_.Tell(remark);
    // The command and the files are the caller's, so nothing is left for root to do.
    if (caller_ && !arguments_.command.empty() && !arguments_.stay_root)
      ISOPROF_TRY(BecomeUser(*caller_));
    return files_->Tend(*recorder_);
  }

  void Record() noexcept {
    start_ns_ = MonotonicNow();
    Status status = Drive(*recorder_, *files_, *this);
    // The command may run for days yet, and must not be sampled meanwhile. This also frees the
    // memory for what follows.
    recorder_.reset();
    RelaxCurrentThread();
    if (status.ok()) status = Attempt([this] { return files_->Finish(WhyItEnded()); });
    if (!status.ok()) {
      std::string where;
      (void)Attempt([&] { where = "\n" + files_->Salvage(status.error()); });
      voice_.OnProblem(status.error(), where);
    }
    if (!reached_.ok()) voice_.OnProblem(reached_.error(), {});
    for (const Error& error : unmerged_) voice_.OnProblem(error, {});
    files_.reset();
  }

  bool GoesOn(Recorder& recorder) override {
    const int64_t elapsed_ns = MonotonicNow() - start_ns_;
    if (elapsed_ns >= limit_ns_ || targets_.HaveEnded()) return false;
    if (!plan_.goes_on()) return targets_.Forward({SIGTERM}), false;
    if (const std::optional<StopRequest> request = TakeStopRequest()) {
      targets_.Forward(*request);
      if (targets_.ExitCode()) return false;
      limit_ns_ = std::min(limit_ns_, elapsed_ns + kTimeToStop);
    }
    if (TakeSnapshotSignal() && !files_->AskForSnapshot("SIGUSR1"))
      Say("no snapshot for SIGUSR1: that takes --keep-last or --rotate");
    if (const std::optional<uint32_t> pid = targets_.TakeEnded(); pid && arguments_.keep_last_ns)
      files_->AskForSnapshot("the end of process " + std::to_string(*pid));
    if (live_line_.IsDue() && elapsed_ns >= kLiveLineInterval)
      voice_.Show(DescribeProgress(elapsed_ns, recorder.progress()));
    if (trimming_.IsDue() && arguments_.sampling.scope.is_wide()) ReturnFreeMemory();
    return true;
  }

  int64_t deadline_ns() const override {
    return limit_ns_ > INT64_MAX - start_ns_ ? INT64_MAX : start_ns_ + limit_ns_;
  }

  Result<int64_t> BeforeFinish(Recorder&) override {
    if (MonotonicNow() - start_ns_ >= kLiveLineInterval)
      voice_.Show("isoprof: finishing (a second Ctrl-C aborts)");
    OpenTraces();
    return targets_.CpuTime();
  }

  void AfterFinish(Recorder& recorder) override {
    if (!arguments_.sampling.registered_only)
      reached_ = CheckSomethingWasSampled(recorder.info(), recorder.progress());
    NoteUnmerged(recorder.merged());
    if (!arguments_.keep_last_ns) return;
    for (const std::string& why : recorder.TakeSnapshotRequests()) files_->AskForSnapshot(why);
  }

  // The target may write them only as it ends. One that is missing must not cost the recording.
  void OpenTraces() {
    for (const std::string& path : arguments_.traces) {
      const auto open = [&]() -> Status {
        ISOPROF_ASSIGN(File trace, File::Open(path));
        recorder_->AddTrace(std::move(trace));
        return {};
      };
      NoteUnmerged(WithFileRightsOf(caller_, [&] { return Attempt(open); }));
    }
  }

  void NoteUnmerged(const Status& status) {
    if (!status.ok()) unmerged_.push_back({"--merge-trace: " + status.error().message});
  }

  int WaitForCommand() {
    (void)Attempt([this] {
      SetAbortMessage("\nisoprof: no longer waiting for the command\n");
      if (!targets_.ExitCode()) voice_.Tell("the recording has ended; waiting for the command");
    });
    while (!targets_.ExitCode()) {
      if (const std::optional<StopRequest> request = TakeStopRequest()) targets_.Forward(*request);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return *targets_.ExitCode();
  }

  std::string WhyItEnded() {
    if (!targets_.HaveEnded()) return "the end of the recording";
    const int code = targets_.ExitCode().value_or(0);
    return "the target's end" + (code == 0 ? "" : ", with exit code " + std::to_string(code));
  }

  const RecordArguments& arguments_;
  const RunPlan& plan_;
  const std::optional<User>& caller_ = plan_.caller;
  Targets& targets_;
  RecordVoice& voice_;
  int64_t start_ns_ = 0;
  int64_t limit_ns_ = arguments_.duration_ns.value_or(INT64_MAX);
  Pace live_line_{kLiveLineInterval};
  Pace trimming_{30 * kSecond, 30 * kSecond};
  Status reached_;
  std::vector<Error> unmerged_;
  std::unique_ptr<RunFiles> files_;
  std::unique_ptr<Recorder> recorder_;  // writes to them
};

}  // namespace

Status CheckTargets(const RecordArguments& arguments, const std::string& command) {
  const Scope& scope = arguments.sampling.scope;
  std::vector<const char*> given;
  if (!arguments.command.empty()) given.push_back("a command");
  if (!arguments.pids.empty()) given.push_back("-p");
  if (!scope.cgroup.empty()) given.push_back("--cgroup");
  if (!scope.names.empty()) given.push_back("--name");
  if (scope.all) given.push_back("--all");
  if (given.empty()) {
    return Error{
        fmt::format("nothing to record. Use `isoprof {0} -- COMMAND` or `isoprof {0} -p PID`, or "
                    "else --cgroup, "
                    "--name or --all",
                    command)};
  }
  if (given.size() > 1) {
    return Error{
        fmt::format("cannot record both {} and {}. Give one of them{}", given[0], given[1],
                    scope.is_wide() && !arguments.command.empty() ? ", and -d for a time" : "")};
  }
  if (arguments.children && arguments.pids.empty())
    return Error{"--children goes with -p. A command's children are always recorded"};
  return {};
}

Result<int> RunRecorder(const RecordArguments& arguments, RunPlan plan, RecordVoice& voice) {
  std::unique_ptr<Targets> targets;
  if (arguments.sampling.scope.is_wide()) {
    KeepHeapSmall();
    targets = Targets::ForScope(arguments.sampling.scope);
  } else if (arguments.command.empty()) {
    ISOPROF_ASSIGN(targets, Targets::ForProcesses(arguments.pids, arguments.children));
  } else {
    LaunchOptions launch;
    launch.arguments = arguments.command;
    launch.is_silenced = plan.silences_command;
    if (!arguments.stay_root) launch.user = plan.caller;
    std::optional<CommandFailure> failure;
    ISOPROF_TRY(WithFileRightsOf(launch.user, [&] {
      return Attempt([&] { failure = FindProgram(launch.arguments.front(), launch.program); });
    }));
    if (failure) return Fail(failure->error, failure->exit_code);
    targets = Targets::ForCommand(std::move(launch), plan.inheritance,
                                  PolicyOf(arguments, plan.horizon_ns != 0));
  }
  return RecordRun(arguments, plan, *targets, voice).Run();
}

}  // namespace isoprof
