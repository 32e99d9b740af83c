#include "cli/commands/report_command.h"

#include <cstdio>

#include "cli/commands/load_profile.h"
#include "cli/commands/source_lines.h"
#include "cli/shared/messages.h"
#include "compat/terminal.h"
#include "profile/stack_view.h"
#include "report/report.h"

namespace isoprof {
namespace {

Result<std::string> MakeReport(const ReportArguments& arguments) {
  ISOPROF_ASSIGN(const auto loaded,
                 LoadedProfile::Load(arguments.inputs, arguments.filter, arguments.debug));
  Profile& profile = loaded->profile();
  if (arguments.json) return JsonReport(profile, arguments);
  // Whoever asks for modules wants to see the native ones.
  const auto shape = OwnCodeShape(profile, arguments.by != GroupBy::kModule);
  if (shape && arguments.ShowsCode()) ISOPROF_TRY(profile.Reshape(*shape));
  ReportRequest request = arguments;
  request.source_line = SourceLinesAt(profile.info());
  return TextReport(profile, request, TerminalColumns(stdout));
}

}  // namespace

int RunReport(const ReportArguments& arguments) {
  const Result<std::string> report = MakeReport(arguments);
  return report.ok() ? PrintResult(*report) : Fail(report.error(), kExitFailure);
}

}  // namespace isoprof
