#include <string>
#include <variant>
#include <vector>

#include "cli/arguments/arguments.h"
#include "cli/messages.h"
#include "compat/terminal.h"

namespace isoprof {
namespace {

struct Runner {
  int operator()(const RecordArguments& arguments) const { return RunRecord(arguments); }
  int operator()(const ReportArguments& arguments) const { return RunReport(arguments); }
  int operator()(const ExportArguments& arguments) const { return RunExport(arguments); }
  int operator()(const DiffArguments& arguments) const { return RunDiff(arguments); }
  int operator()(const DoctorArguments&) const { return RunDoctor(); }
  int operator()(const Answer& answer) const { return PrintResult(answer.text); }
  int operator()(const Misuse& misuse) const { return Fail(misuse.error, misuse.exit_code); }
};

}  // namespace
}  // namespace isoprof

int main(int argc, char** argv) {
  const std::vector<std::string> words = isoprof::CommandLineWords(argc, argv);
  return std::visit(isoprof::Runner(), isoprof::ParseArguments(words));
}
