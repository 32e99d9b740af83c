// One run of the recorder, for `record` and `top`: from its targets to the exit code.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "cli/record/record_command.h"
#include "cli/record/record_voice.h"
#include "compat/child_process.h"
#include "outputs/destinations/run_files.h"

namespace isoprof {

// What the two commands do differently.
struct RunPlan {
  std::shared_ptr<const Inheritance> inheritance;
  std::optional<User> caller;
  std::unique_ptr<RunFiles> files;
  // How long after a sample its piece is written; 0 for a run in one piece.
  int64_t horizon_ns = 0;
  bool silences_command = false;
  int failure_code = 0;
  // Called before each round. If it returns false, the run ends and a command is asked to.
  std::function<bool()> goes_on = [] { return true; };
};

// Refuses all but one kind of targets.
Status CheckTargets(const RecordArguments& arguments, const std::string& command);

// The exit code, or a refusal.
Result<int> RunRecorder(const RecordArguments& arguments, RunPlan plan, RecordVoice& voice);

}  // namespace isoprof
