#include "cli/record/record_command.h"

#include <memory>

#include "base/attempt.h"
#include "cli/record/aftercare.h"
#include "cli/record/record_run.h"
#include "cli/shared/messages.h"
#include "compat/stop_signals.h"

namespace isoprof {
namespace {

int64_t HorizonOf(const RecordArguments& arguments) {
  return arguments.keep_last_ns.value_or(arguments.rotate_ns.value_or(0));
}

Status CheckArguments(const RecordArguments& arguments) {
  ISOPROF_TRY(CheckTargets(arguments, "record"));
  if (arguments.duration_ns && *arguments.duration_ns <= 0) {
    return Error{"the duration must be more than 0. Without -d there is no limit"};
  }
  if (arguments.keep_last_ns && arguments.rotate_ns) {
    return Error{
        "cannot use both --keep-last, which writes when asked, and --rotate, which writes "
        "everything. Give one of them"};
  }
  if (arguments.keep_files && HorizonOf(arguments) == 0)
    return Error{"--keep-files goes with --rotate or --keep-last, which write numbered files"};
  if (HorizonOf(arguments) != 0 && !arguments.traces.empty()) {
    return Error{
        "--merge-trace needs the whole run in one file. Leave out --keep-last and --rotate"};
  }
  return {};
}

MadeRunFiles MakeFiles(const RecordArguments& arguments, const OutputOptions& output,
                       RunListener& listener) {
  const RunFilesOptions options{arguments.outputs, output, !arguments.quiet, arguments.duration_ns};
  if (arguments.keep_last_ns) return KeepLast(*arguments.keep_last_ns, options, listener);
  if (arguments.rotate_ns) return Rotation(*arguments.rotate_ns, options, listener);
  return WholeRun(options, listener);
}

// The exit code, or a refusal.
Result<int> CheckAndRecord(const RecordArguments& arguments, RecordVoice& voice) {
  RunPlan plan{.inheritance = SaveInheritance(),
               .horizon_ns = HorizonOf(arguments),
               .failure_code = kExitRecordFailure};
  CatchStopSignals();
  ISOPROF_TRY(CheckArguments(arguments));
  ISOPROF_ASSIGN(plan.caller, SudoCaller());
  ISOPROF_ASSIGN(const std::shared_ptr<Aftercare> care,
                 Aftercare::Create(arguments, plan.caller, plan.inheritance));
  const OutputOptions output{
      .owner = plan.caller,
      .export_options = arguments.export_options,
      .on_committed = [care](const std::vector<Output>& outputs) { care->OnCommitted(outputs); },
      .unit = arguments.sampling.measure.unit};
  ISOPROF_ASSIGN(plan.files, MakeFiles(arguments, output, voice));
  plan.goes_on = [care] { return care->SayTrouble(), true; };
  Result<int> exit_code = RunRecorder(arguments, std::move(plan), voice);
  care->Finish(arguments.quiet);
  return exit_code;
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
