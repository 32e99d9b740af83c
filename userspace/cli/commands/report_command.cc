#include <cstdio>

#include "cli/commands.h"
#include "cli/load_profile.h"
#include "cli/messages.h"
#include "compat/terminal.h"
#include "report/report.h"

namespace isoprof {
namespace {

Result<std::string> MakeReport(const ReportArguments& arguments) {
  ISOPROF_ASSIGN(const auto loaded, LoadedProfile::Load(arguments.input, arguments.filter));
  if (arguments.json) return JsonReport(loaded->profile(), arguments);
  return TextReport(loaded->profile(), arguments, TerminalColumns(stdout));
}

}  // namespace

int RunReport(const ReportArguments& arguments) {
  const Result<std::string> report = MakeReport(arguments);
  return report.ok() ? PrintResult(*report) : Fail(report.error(), kExitFailure);
}

}  // namespace isoprof
