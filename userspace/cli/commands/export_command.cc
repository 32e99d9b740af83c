#include "cli/commands/export_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "base/units.h"
#include "cli/commands/load_profile.h"
#include "cli/shared/messages.h"
#include "compat/stop_signals.h"
#include "outputs/files/outputs.h"
#include "report/heading.h"

namespace isoprof {
namespace {

// Fails the write that follows a request to stop, so that the partial files are removed.
class StoppableSink final : public ByteSink {
 public:
  StoppableSink(ByteSink& out, std::optional<StopRequest>& stop) : out_(out), stop_(stop) {}

  Status Write(std::string_view bytes) override {
    if (!stop_) stop_ = TakeStopRequest();
    if (stop_) return Error{"the export was stopped, and no file was changed"};
    return out_.Write(bytes);
  }

 private:
  ByteSink& out_;
  std::optional<StopRequest>& stop_;
};

Result<Outputs> PlanOutputs(const ExportArguments& arguments) {
  std::vector<std::string> paths;
  for (const std::string& path : arguments.outputs) {
    const auto is_it = [&](const std::string& input) {
      std::error_code missing;
      return std::filesystem::equivalent(PathOfUtf8(path), PathOfUtf8(input), missing);
    };
    if (std::ranges::any_of(arguments.inputs, is_it)) {
      ISOPROF_TRY(FormatOfPath(path));
      return Error{Printable(path) + " is the recording being read: give -o another name"};
    }
    const auto is_twin = [&](const std::string& other) { return AreOneName(other, path); };
    if (std::none_of(paths.begin(), paths.end(), is_twin)) paths.push_back(path);
  }
  return Outputs::Plan(paths);
}

Status WriteOutputs(const ExportArguments& arguments, Outputs& outputs,
                    std::optional<StopRequest>& stop) {
  // Only a trial: a signal ends the load at once, and must find no file to leave behind.
  ISOPROF_TRY(outputs.Check());
  ISOPROF_ASSIGN(const auto loaded,
                 LoadedProfile::Load(arguments.inputs, arguments.filter, arguments.debug));
  const Profile& profile = loaded->profile();
  for (const std::string& note : FirstNotes(profile.notes())) Say("note: " + Printable(note));
  if (profile.totals().samples == 0 && profile.totals().events == 0) {
    Say("warning: there are no samples and no events to export");
  }
  CatchStopSignals();
  ISOPROF_TRY(outputs.Write([&](const Output& output, ByteSink& file) {
    loaded->SetActivity("writing " + output.path);
    StoppableSink sink(file, stop);
    return Export(profile, output.format, sink, arguments.options);
  }));
  for (const std::string& warning : outputs.warnings()) Say("warning: " + warning);
  for (const Output& output : outputs.list()) {
    Say(fmt::format("wrote {} ({}): {}", Printable(output.path), FormatSize(output.size),
                    HowToOpen(output.format, output.path)));
  }
  return {};
}

}  // namespace

int RunExport(const ExportArguments& arguments) {
  Result<Outputs> outputs = PlanOutputs(arguments);
  if (!outputs.ok()) return Fail(outputs.error(), kExitMisuse);
  std::optional<StopRequest> stop;
  const Status status = WriteOutputs(arguments, *outputs, stop);
  return status.ok() ? 0 : Fail(status.error(), stop ? 128 + stop->signal : kExitFailure);
}

}  // namespace isoprof
