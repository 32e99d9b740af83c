#include "cli/commands/diff_command.h"

#include <fmt/format.h>

#include <cstdio>
#include <memory>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/load_profile.h"
#include "cli/messages.h"
#include "compat/output_file.h"
#include "compat/terminal.h"
#include "export/page/html.h"

namespace isoprof {
namespace {

// Of two files, an error has to say which.
Result<std::unique_ptr<LoadedProfile>> LoadSide(const std::string& path, const Filter& filter) {
  Result<std::unique_ptr<LoadedProfile>> loaded = LoadedProfile::Load(path, filter);
  if (loaded.ok() || loaded.error().message.find(Printable(path)) != std::string::npos) {
    return loaded;
  }
  return Error{Printable(path) + ": " + loaded.error().message};
}

Status SaveDiffPage(const Comparison& comparison, const std::string& path) {
  ISOPROF_ASSIGN(const auto output, OutputFile::Create(path));
  ISOPROF_TRY(WriteDiffPage(comparison.before, comparison.after, comparison.diff, output->file()));
  ISOPROF_TRY(output->Commit());
  Say(fmt::format("wrote {}: {}", Printable(path), HowToOpen(Format::kHtml, path)));
  return {};
}

struct DiffOutcome {
  std::string text;
  std::string excess;  // why --fail-above fails, if it does
};

Result<DiffOutcome> MakeDiff(const DiffArguments& arguments) {
  ISOPROF_ASSIGN(const auto before, LoadSide(arguments.before, arguments.filter));
  ISOPROF_ASSIGN(const auto after, LoadSide(arguments.after, arguments.filter));
  const DiffOptions options{arguments.by.value_or(GroupBy::kIsolate), arguments.drift};
  ISOPROF_ASSIGN(const auto diff, CompareProfiles(before->profile(), after->profile(), options));

  const Comparison comparison{arguments, before->profile(), after->profile(), diff};
  if (!arguments.page.empty()) ISOPROF_TRY(SaveDiffPage(comparison, arguments.page));
  DiffOutcome outcome{arguments.json ? DiffJson(comparison)
                                     : DiffText(comparison, TerminalColumns(stdout))};
  if (comparison.Fails()) {
    outcome.excess =
        fmt::format("{} is {:.1f}% slower than {}, which is more than --fail-above {:g}%",
                    Printable(arguments.after), 100 * diff.confirmed_change,
                    Printable(arguments.before), 100 * *arguments.fail_above);
  }
  return outcome;
}

}  // namespace

int RunDiff(const DiffArguments& arguments) {
  const Result<DiffOutcome> outcome = MakeDiff(arguments);
  if (!outcome.ok()) return Fail(outcome.error(), kExitFailure);
  if (const int code = PrintResult(outcome->text); code != 0) return code;
  return outcome->excess.empty() ? 0 : Fail({outcome->excess}, kExitSlower);
}

}  // namespace isoprof
