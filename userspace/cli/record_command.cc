#include "cli/record_command.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <thread>

#include "base/attempt.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/record_summary.h"
#include "cli/record_targets.h"
#include "cli/record_voice.h"
#include "compat/child_process.h"
#include "compat/priority.h"
#include "compat/stop_signals.h"
#include "compat/user.h"
#include "recorder/drive.h"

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
  if (arguments.children && arguments.pids.empty()) {
    return Error{"--children goes with -p. A command's children are always recorded"};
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

std::optional<LaunchPolicy> PolicyOf(const RecordArguments& arguments) {
  if (arguments.no_runtime_flags) return std::nullopt;
  const auto is_trace = [](const std::string& path) {
    const Result<Format> format = FormatOfPath(path);
    return format.ok() && (*format == Format::kChrome || *format == Format::kChromeGzip ||
                           *format == Format::kPerfetto);
  };
  // A runtime's own trace is read at its end, and in a run of days would only fill the disk.
  const bool is_refused =
      HorizonOf(arguments) != 0 || AsciiLower(Trim(arguments.streams)) == "none";
  const bool is_asked_for =
      !arguments.streams.empty() || std::ranges::any_of(arguments.outputs, is_trace);
  return LaunchPolicy{arguments.runtime_flags, is_refused     ? Timeline::kNever
                                               : is_asked_for ? Timeline::kAskedFor
                                                              : Timeline::kIfHarmless};
}

MadeRunFiles MakeFiles(const RecordArguments& arguments, const std::optional<User>& caller,
                       RunListener& listener) {
  const RunFilesOptions options{.paths = arguments.outputs,
                                .output = {caller, arguments.export_options},
                                .counts_totals = !arguments.quiet};
  if (arguments.keep_last_ns) return KeepLast(*arguments.keep_last_ns, options, listener);
  if (arguments.rotate_ns) return Rotation(*arguments.rotate_ns, options, listener);
  return WholeRun(options, listener);
}

// One run, from checked targets and outputs to the exit code.
class RecordRun final : private Driver {
 public:
  RecordRun(const RecordArguments& arguments, const std::optional<User>& caller, Targets& targets,
            std::unique_ptr<RunFiles> files, RecordVoice& voice)
      : arguments_(arguments),
        caller_(caller),
        targets_(targets),
        voice_(voice),
        files_(std::move(files)) {}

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
    // The command runs now, so no failure may skip the wait for it.
    Record();
    const int exit_code = WaitForCommand();
    return voice_.has_failed() ? kExitRecordFailure : exit_code;
  }

 private:
  Status StartSampling() {
    ISOPROF_ASSIGN(recorder_, Recorder::Create({.sampling = arguments_.sampling,
                                                .command = targets_.Describe(),
                                                .streams = arguments_.streams,
                                                .merges_traces = !arguments_.traces.empty(),
                                                .horizon_ns = HorizonOf(arguments_)},
                                               files_->sink()));
    if (!recorder_->why_not_bpf().empty())
      voice_.Tell("using the fallback: " + recorder_->why_not_bpf());
    ISOPROF_TRY(targets_.AddTo(*recorder_));
    // Both come after the command's fork, and before the recorder's other threads start.
    HurryCurrentThread();
    ShedCapabilities();
    ISOPROF_TRY(recorder_->Start());
    targets_.AddChildrenTo(*recorder_);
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
    return true;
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
  const std::optional<User>& caller_;
  Targets& targets_;
  RecordVoice& voice_;
  int64_t start_ns_ = 0;
  int64_t limit_ns_ = arguments_.duration_ns.value_or(INT64_MAX);
  Pace live_line_{kLiveLineInterval};
  Status reached_;
  std::vector<Error> unmerged_;
  std::unique_ptr<RunFiles> files_;
  std::unique_ptr<Recorder> recorder_;  // writes to them
};

// The exit code, or a refusal.
Result<int> CheckAndRecord(const RecordArguments& arguments, RecordVoice& voice) {
  std::shared_ptr<const Inheritance> inheritance = SaveInheritance();
  CatchStopSignals();
  ISOPROF_TRY(CheckArguments(arguments));
  ISOPROF_ASSIGN(const std::optional<User> caller, SudoCaller());
  ISOPROF_ASSIGN(std::unique_ptr<RunFiles> files, MakeFiles(arguments, caller, voice));

  std::unique_ptr<Targets> targets;
  if (arguments.command.empty()) {
    ISOPROF_ASSIGN(targets, Targets::ForProcesses(arguments.pids, arguments.children));
  } else {
    LaunchOptions launch;
    launch.arguments = arguments.command;
    if (!arguments.stay_root) launch.user = caller;
    std::optional<CommandFailure> failure;
    ISOPROF_TRY(WithFileRightsOf(launch.user, [&] {
      return Attempt([&] { failure = FindProgram(launch.arguments.front(), launch.program); });
    }));
    if (failure) return Fail(failure->error, failure->exit_code);
    targets = Targets::ForCommand(std::move(launch), std::move(inheritance), PolicyOf(arguments));
  }
  return RecordRun(arguments, caller, *targets, std::move(files), voice).Run();
}

}  // namespace

int RunRecord(RecordArguments arguments) {
  if (arguments.outputs.empty()) arguments.outputs.emplace_back(kDefaultRecording);
  RecordVoice voice(arguments);
  const Result<int> exit_code = Attempt([&] { return CheckAndRecord(arguments, voice); });
  if (exit_code.ok()) return *exit_code;
  voice.OnProblem(exit_code.error(), {});
  return kExitRecordFailure;
}

}  // namespace isoprof
