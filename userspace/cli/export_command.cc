#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/load_profile.h"
#include "cli/messages.h"
#include "compat/output_file.h"
#include "compat/stop_signals.h"
#include "report/heading.h"

namespace isoprof {
namespace {

struct PlannedOutput {
  std::string path;
  Format format = Format::kRecording;
  std::unique_ptr<OutputFile> file;
};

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

bool IsSameFile(const std::string& a, const std::string& b) {
  std::error_code missing;
  return std::filesystem::equivalent(std::u8string(a.begin(), a.end()),
                                     std::u8string(b.begin(), b.end()), missing);
}

Result<std::vector<PlannedOutput>> PlanOutputs(const ExportArguments& arguments) {
  std::vector<PlannedOutput> outputs;
  for (const std::string& path : arguments.outputs) {
    ISOPROF_ASSIGN(const Format format, FormatOfPath(path));
    if (IsSameFile(path, arguments.input)) {
      return Error{Printable(path) + " is the recording being read: give -o another name"};
    }
    const auto is_twin = [&](const PlannedOutput& other) { return other.path == path; };
    if (std::none_of(outputs.begin(), outputs.end(), is_twin)) outputs.push_back({path, format});
  }
  return outputs;
}

Status WriteOutputs(const ExportArguments& arguments, std::vector<PlannedOutput>& outputs,
                    std::optional<StopRequest>& stop) {
  // Only a trial: a signal ends the load at once, and must find no file to leave behind.
  for (const PlannedOutput& output : outputs) ISOPROF_TRY(OutputFile::Create(output.path));
  ISOPROF_ASSIGN(const auto loaded, LoadedProfile::Load(arguments.input, arguments.filter));
  const Profile& profile = loaded->profile();
  for (const std::string& note : FirstNotes(profile.notes())) Say("note: " + Printable(note));
  if (profile.totals().samples == 0 && profile.totals().events == 0) {
    Say("warning: there are no samples and no events to export");
  }
  CatchStopSignals();
  for (PlannedOutput& output : outputs) {
    loaded->SetActivity("writing " + output.path);
    ISOPROF_ASSIGN(output.file, OutputFile::Create(output.path));
    StoppableSink sink(output.file->file(), stop);
    ISOPROF_ASSIGN(const auto warnings, Export(profile, output.format, sink, arguments.options));
    for (const std::string& warning : warnings) Say("warning: " + warning);
  }
  // No older file is replaced until all the new ones are whole.
  for (PlannedOutput& output : outputs) {
    ISOPROF_ASSIGN(const uint64_t size, output.file->file().Size());
    ISOPROF_TRY(output.file->Commit());
    Say(fmt::format("wrote {} ({}): {}", Printable(output.path), FormatSize(size),
                    HowToOpen(output.format, output.path)));
  }
  return {};
}

}  // namespace

int RunExport(const ExportArguments& arguments) {
  Result<std::vector<PlannedOutput>> outputs = PlanOutputs(arguments);
  if (!outputs.ok()) return Fail(outputs.error(), kExitMisuse);
  std::optional<StopRequest> stop;
  const Status status = WriteOutputs(arguments, *outputs, stop);
  return status.ok() ? 0 : Fail(status.error(), stop ? 128 + stop->signal : kExitFailure);
}

}  // namespace isoprof
