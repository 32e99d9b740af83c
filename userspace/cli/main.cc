#include <string>
#include <variant>
#include <vector>

#include "base/text.h"
#include "cli/arguments/arguments.h"
#include "cli/last_resort.h"
#include "cli/shared/messages.h"
#include "compat/process.h"
#include "compat/terminal.h"

namespace isoprof {
namespace {

struct Runner {
  int operator()(const RecordArguments& arguments) const { return RunRecord(arguments); }
  int operator()(const TopArguments& arguments) const { return RunTop(arguments); }
  int operator()(const ReportArguments& arguments) const { return RunReport(arguments); }
  int operator()(const ExportArguments& arguments) const { return RunExport(arguments); }
  int operator()(const DiffArguments& arguments) const { return RunDiff(arguments); }
  int operator()(const CompareArguments& arguments) const { return RunCompare(arguments); }
  int operator()(const DoctorArguments& arguments) const { return RunDoctor(arguments); }
  int operator()(const Answer& answer) const { return PrintResult(answer.text); }
  int operator()(const Misuse& misuse) const { return Fail(misuse.error, misuse.exit_code); }
};

int Run(int argc, char** argv) {
  FitAllocatorToLimits();
  return std::visit(Runner(), ParseArguments(CommandLineWords(argc, argv)));
}

// CLI11's constants allocate before main(). This file is linked first, so this runs before them.
[[maybe_unused]] const bool kIsGuarded = (ExitWhenMemoryRunsOut(kExitFailure), true);

}  // namespace
}  // namespace isoprof

int main(int argc, char** argv) {
  const bool is_record = argc > 1 && isoprof::AsciiLower(argv[1]) == "record";
  return isoprof::RunWithLastResort(
      isoprof::Run, argc, argv, is_record ? isoprof::kExitRecordFailure : isoprof::kExitFailure);
}
