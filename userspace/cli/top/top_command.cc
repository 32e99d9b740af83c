#include "cli/top/top_command.h"

#include "base/attempt.h"
#include "cli/record/record_run.h"
#include "cli/shared/messages.h"
#include "cli/top/display.h"
#include "cli/top/live_window.h"
#include "compat/stop_signals.h"

namespace isoprof {
namespace {

Result<int> CheckAndShow(const TopArguments& arguments, RecordVoice& voice) {
  RunPlan plan{.inheritance = SaveInheritance(),
               .horizon_ns = arguments.window_ns,
               .failure_code = kExitFailure};
  CatchStopSignals();
  ISOPROF_ASSIGN(plan.caller, SudoCaller());
  ISOPROF_ASSIGN(
      const Outputs saves,
      Outputs::Plan(arguments.record.outputs,
                    {.owner = plan.caller, .unit = arguments.record.sampling.measure.unit}));
  std::unique_ptr<Display> display = MakeScreen(arguments, saves);
  plan.silences_command = display != nullptr;
  if (!display) display = MakePlainDisplay(arguments);
  Feed feed;
  plan.files = MakeLiveWindow(arguments.window_ns, feed, std::move(display));
  plan.goes_on = [&feed] { return !feed.was_left(); };
  ISOPROF_ASSIGN(const int exit_code, RunRecorder(arguments.record, std::move(plan), voice));
  // A command's exit code would only tell that we have ended it.
  return feed.was_left() && !voice.has_failed() ? 0 : exit_code;
}

}  // namespace

int RunTop(TopArguments arguments) {
  if (arguments.record.outputs.empty()) arguments.record.outputs.emplace_back("top.isoprof");
  arguments.record.quiet = true;
  RecordVoice voice(arguments.record);
  const Result<int> exit_code = Attempt([&] { return CheckAndShow(arguments, voice); });
  if (exit_code.ok()) return *exit_code;
  voice.OnProblem(exit_code.error(), {});
  return kExitFailure;
}

}  // namespace isoprof
