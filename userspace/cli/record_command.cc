#include "cli/record_command.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <thread>

#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/record_outputs.h"
#include "cli/record_summary.h"
#include "cli/record_targets.h"
#include "compat/child_process.h"
#include "compat/stop_signals.h"
#include "compat/user.h"
#include "recorder/recorder.h"
#include "recording/reader.h"
#include "recording/writer.h"

namespace isoprof {
namespace {

constexpr int64_t kFlushInterval = 500 * kMillisecond;
constexpr int64_t kLiveLineInterval = 250 * kMillisecond;
// How long a command that was asked to stop is still recorded.
constexpr int64_t kTimeToStop = kSecond;

int64_t Now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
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
  return {};
}

// One run, from checked targets and outputs to the exit code.
class RecordRun {
 public:
  RecordRun(const RecordArguments& arguments, const std::optional<User>& caller, Targets& targets,
            std::unique_ptr<RecordOutputs> outputs)
      : arguments_(arguments),
        caller_(caller),
        targets_(targets),
        outputs_(std::move(outputs)),
        writer_(RecordingWriter::Create(outputs_->recording())) {}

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
    SetAbortMessage("\nisoprof: aborted. " + WhereTheRecordingIs() + "\n");
    Status status = Sample();
    if (status.ok()) status = WriteOutputs();
    if (!status.ok()) {
      outputs_->KeepRecording();
      Say(status.error().message + "\n" + WhereTheRecordingIs());
    }
    SetAbortMessage("\nisoprof: no longer waiting for the command\n");
    // The command may run for days yet, and must not be sampled meanwhile.
    recorder_.reset();
    writer_.reset();
    outputs_.reset();
    const int exit_code = WaitForCommand();
    return status.ok() && reached_.ok() ? exit_code : kExitRecordFailure;
  }

 private:
  Status StartSampling() {
    ISOPROF_ASSIGN(recorder_, Recorder::Create({.sampling = arguments_.sampling,
                                                .command = targets_.Describe(),
                                                .streams = arguments_.streams,
                                                .merges_traces = !arguments_.traces.empty()},
                                               *writer_));
    if (!recorder_->why_not_bpf().empty()) Tell("using the fallback: " + recorder_->why_not_bpf());
    ISOPROF_TRY(targets_.AddTo(*recorder_));
    ISOPROF_TRY(recorder_->Start());
    return writer_->Flush();  // finds a disk that is already full
  }

  Status Sample() {
    const int64_t start = Now();
    int64_t limit = arguments_.duration_ns.value_or(INT64_MAX);
    int64_t flushed = 0;
    int64_t shown = 0;
    for (int64_t elapsed = 0; elapsed < limit && !targets_.HaveEnded(); elapsed = Now() - start) {
      if (const std::optional<StopRequest> request = TakeStopRequest()) {
        targets_.Forward(*request);
        if (targets_.ExitCode()) break;
        limit = std::min(limit, elapsed + kTimeToStop);
      }
      recorder_->Poll();
      if (elapsed - flushed >= kFlushInterval) {
        ISOPROF_TRY(writer_->Flush());
        flushed = elapsed;
      }
      if (elapsed - shown >= kLiveLineInterval) {
        Show(DescribeProgress(elapsed, recorder_->progress()));
        shown = elapsed;
      }
    }
    if (shown > 0) Show("isoprof: finishing (a second Ctrl-C aborts)");
    OpenTraces();
    recorder_->Finish(targets_.CpuTime());
    recorder_.reset();
    return writer_->Finish();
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

  Status WriteOutputs() {
    const File& file = outputs_->recording();
    ISOPROF_ASSIGN(const auto source, OpenRecording(file, file.path()));
    ProfileOptions options;
    options.scratch = MakeScratchFile;
    options.progress = [this, shown = Now()](double share) mutable {
      if (Now() - shown < kLiveLineInterval) return;
      shown = Now();
      Show("isoprof: writing, " + FormatShare(share, 1) + " (a second Ctrl-C aborts)");
    };
    ISOPROF_ASSIGN(const Profile profile, Profile::Load(*source, std::move(options)));
    ISOPROF_ASSIGN(const auto warnings, outputs_->Commit(profile, arguments_.export_options));
    Tell(Summarize(profile, arguments_.sampling.registered_only, warnings, outputs_->outputs()));
    if (!arguments_.sampling.registered_only) reached_ = CheckSomethingWasSampled(profile);
    if (!reached_.ok()) Say(reached_.error().message);
    return {};
  }

  int WaitForCommand() {
    if (!targets_.ExitCode()) Tell("the recording has ended; waiting for the command");
    while (!targets_.ExitCode()) {
      if (const std::optional<StopRequest> request = TakeStopRequest()) targets_.Forward(*request);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return *targets_.ExitCode();
  }

  std::string WhereTheRecordingIs() const {
    return "What was recorded is in " + Printable(outputs_->recording().path()) +
           ", which `isoprof report` and `isoprof export` read.";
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
  // Each of these writes to the one before it.
  std::unique_ptr<RecordOutputs> outputs_;
  std::unique_ptr<RecordingWriter> writer_;
  std::unique_ptr<Recorder> recorder_;
};

// The exit code, or a refusal.
Result<int> CheckAndRecord(const RecordArguments& arguments) {
  std::shared_ptr<const Inheritance> inheritance = SaveInheritance();
  CatchStopSignals();
  ISOPROF_TRY(CheckArguments(arguments));
  ISOPROF_ASSIGN(const std::optional<User> caller, SudoCaller());
  std::vector<std::string> paths = arguments.outputs;
  if (paths.empty()) paths.emplace_back("profile.isoprof");
  ISOPROF_ASSIGN(std::unique_ptr<RecordOutputs> outputs, RecordOutputs::Create(paths, caller));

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
  return RecordRun(arguments, caller, *targets, std::move(outputs)).Run();
}

}  // namespace

int RunRecord(const RecordArguments& arguments) {
  const Result<int> exit_code = CheckAndRecord(arguments);
  return exit_code.ok() ? *exit_code : Fail(exit_code.error(), kExitRecordFailure);
}

}  // namespace isoprof
