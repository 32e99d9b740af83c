#include "cli/record_command.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <thread>

#include "base/units.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/messages.h"
#include "cli/pace.h"
#include "cli/record_summary.h"
#include "cli/record_targets.h"
#include "compat/child_process.h"
#include "compat/stop_signals.h"
#include "compat/user.h"
#include "recorder/recorder.h"

namespace isoprof {
namespace {

// How long a command that was asked to stop is still recorded.
constexpr int64_t kTimeToStop = kSecond;

int64_t HorizonOf(const RecordArguments& arguments) {
  return arguments.keep_last_ns.value_or(arguments.rotate_ns.value_or(0));
}

Status CheckArguments(const RecordArguments& arguments) {
  if (arguments.command.empty() && arguments.pids.empty()) {
    return Error{"nothing to record. Use `isoprof record -- COMMAND` or `isoprof record -p PID`"};
  }
  if (!arguments.command.empty() && !arguments.pids.empty()) {
    return Error{"cannot record both a command and -p. Give one of them"};
  }
  if (arguments.duration_ns && *arguments.duration_ns <= 0) {
    return Error{"the duration must be more than 0. Without -d there is no limit"};
  }
  if (arguments.keep_last_ns && arguments.rotate_ns) {
    return Error{
        "cannot use both --keep-last, which writes when asked, and --rotate, which writes "
        "everything. Give one of them"};
  }
  if (HorizonOf(arguments) != 0 && !arguments.traces.empty()) {
    return Error{
        "--merge-trace needs the whole run in one file. Leave out --keep-last and --rotate"};
  }
  return {};
}

// One run, from checked targets and outputs to the exit code.
class RecordRun {
 public:
  RecordRun(const RecordArguments& arguments, const std::optional<User>& caller, Targets& targets,
            std::unique_ptr<Destination> destination)
      : arguments_(arguments),
        caller_(caller),
        targets_(targets),
        destination_(std::move(destination)) {}

  int Run() {
    if (const Status started = StartSampling(); !started.ok()) {
      return Fail(started.error(), kExitRecordFailure);
    }
    if (const std::optional<StopRequest> request = TakeStopRequest()) {
      return Fail(Error{"stopped before the recording began"}, 128 + request->signal);
    }
    if (const std::optional<CommandFailure> failure = targets_.Release()) {
      return Fail(failure->error, failure->exit_code);
    }
    SetAbortMessage("\nisoprof: aborted. " + destination_->WhereTheRecordingIs() + "\n");
    Status status = Sample();
    if (status.ok()) status = destination_->Finish(WhyItEnded());
    if (!status.ok()) {
      destination_->Keep();
      Say(status.error().message + "\n" + destination_->WhereTheRecordingIs());
    }
    if (!reached_.ok()) Say(reached_.error().message);
    SetAbortMessage("\nisoprof: no longer waiting for the command\n");
    // The command may run for days yet, and must not be sampled meanwhile.
    recorder_.reset();
    const bool has_failed = !status.ok() || !reached_.ok() || destination_->has_failed();
    destination_.reset();
    const int exit_code = WaitForCommand();
    return has_failed ? kExitRecordFailure : exit_code;
  }

 private:
  Status StartSampling() {
    ISOPROF_ASSIGN(recorder_, Recorder::Create({.sampling = arguments_.sampling,
                                                .command = targets_.Describe(),
                                                .streams = arguments_.streams,
                                                .merges_traces = !arguments_.traces.empty(),
                                                .horizon_ns = HorizonOf(arguments_)},
                                               destination_->sink()));
    if (!recorder_->why_not_bpf().empty()) Tell("using the fallback: " + recorder_->why_not_bpf());
    ISOPROF_TRY(targets_.AddTo(*recorder_));
    // After the command's fork, and before the thread that reads debug information starts.
    ShedCapabilities();
    ISOPROF_TRY(recorder_->Start());
    // The command and the files are the caller's, so nothing is left for root to do.
    if (caller_ && !arguments_.command.empty() && !arguments_.stay_root)
      ISOPROF_TRY(BecomeUser(*caller_));
    return destination_->Tend(*recorder_);
  }

  Status Sample() {
    const int64_t start = MonotonicNow();
    int64_t limit = arguments_.duration_ns.value_or(INT64_MAX);
    Pace live_line(kLiveLineInterval, kLiveLineInterval);
    for (int64_t elapsed = 0; elapsed < limit && !targets_.HaveEnded();
         elapsed = MonotonicNow() - start) {
      if (const std::optional<StopRequest> request = TakeStopRequest()) {
        targets_.Forward(*request);
        if (targets_.ExitCode()) break;
        limit = std::min(limit, elapsed + kTimeToStop);
      }
      recorder_->Poll();
      if (TakeSnapshotSignal()) destination_->AskForSnapshot("SIGUSR1");
      if (const std::optional<uint32_t> pid = targets_.TakeEnded(); pid && arguments_.keep_last_ns)
        destination_->AskForSnapshot("the end of process " + std::to_string(*pid));
      ISOPROF_TRY(destination_->Tend(*recorder_));
      if (live_line.IsDue()) Show(DescribeProgress(elapsed, recorder_->progress()));
    }
    if (MonotonicNow() - start >= kLiveLineInterval)
      Show("isoprof: finishing (a second Ctrl-C aborts)");
    OpenTraces();
    recorder_->Finish(targets_.CpuTime());
    if (!arguments_.sampling.registered_only)
      reached_ = CheckSomethingWasSampled(recorder_->info(), recorder_->progress());
    if (arguments_.keep_last_ns) {
      for (const std::string& why : recorder_->TakeSnapshotRequests())
        destination_->AskForSnapshot(why);
    }
    recorder_.reset();
    return {};
  }

  // The target may write them only as it ends. One that is missing must not cost the recording.
  void OpenTraces() {
    for (const std::string& path : arguments_.traces) {
      const Status opened = WithFileRightsOf(caller_, [&]() -> Status {
        ISOPROF_ASSIGN(File trace, File::Open(path));
        recorder_->AddTrace(std::move(trace));
        return {};
      });
      if (!opened.ok()) Say("--merge-trace: " + opened.error().message);
    }
  }

  int WaitForCommand() {
    if (!targets_.ExitCode()) Tell("the recording has ended; waiting for the command");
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

  void Show(const std::string& line) const {
    if (!arguments_.quiet) ShowLiveLine(line);
  }
  void Tell(const std::string& text) const {
    if (!arguments_.quiet) Say(text);
  }

  const RecordArguments& arguments_;
  const std::optional<User>& caller_;
  Targets& targets_;
  Status reached_;
  std::unique_ptr<Destination> destination_;
  std::unique_ptr<Recorder> recorder_;  // writes to it
};

// The exit code, or a refusal.
Result<int> CheckAndRecord(const RecordArguments& arguments) {
  std::shared_ptr<const Inheritance> inheritance = SaveInheritance();
  CatchStopSignals();
  ISOPROF_TRY(CheckArguments(arguments));
  ISOPROF_ASSIGN(const std::optional<User> caller, SudoCaller());
  const auto make = arguments.keep_last_ns ? KeepLast : arguments.rotate_ns ? Rotation : WholeRun;
  ISOPROF_ASSIGN(std::unique_ptr<Destination> destination, make(arguments, caller));

  std::unique_ptr<Targets> targets;
  if (arguments.command.empty()) {
    ISOPROF_ASSIGN(targets, Targets::ForProcesses(arguments.pids));
  } else {
    LaunchOptions launch;
    launch.arguments = arguments.command;
    if (!arguments.stay_root) launch.user = caller;
    std::optional<CommandFailure> failure;
    ISOPROF_TRY(WithFileRightsOf(launch.user, [&] {
      failure = FindProgram(launch.arguments.front(), launch.program);
      return Status();
    }));
    if (failure) return Fail(failure->error, failure->exit_code);
    targets =
        Targets::ForCommand(std::move(launch), std::move(inheritance), !arguments.no_runtime_flags);
  }
  return RecordRun(arguments, caller, *targets, std::move(destination)).Run();
}

}  // namespace

int RunRecord(RecordArguments arguments) {
  if (arguments.outputs.empty()) arguments.outputs.emplace_back(kDefaultRecording);
  const Result<int> exit_code = CheckAndRecord(arguments);
  return exit_code.ok() ? *exit_code : Fail(exit_code.error(), kExitRecordFailure);
}

}  // namespace isoprof
