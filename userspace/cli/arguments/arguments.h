// Turns the words of a command line into what to do. It checks every value, and touches no file.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/result.h"
#include "cli/commands/compare_command.h"
#include "cli/commands/diff_command.h"
#include "cli/commands/doctor_command.h"
#include "cli/commands/export_command.h"
#include "cli/commands/report_command.h"
#include "cli/record/record_command.h"
#include "cli/shared/messages.h"
#include "cli/top/top_command.h"

namespace isoprof {

// For --help and --version.
struct Answer {
  std::string text;
};

struct Misuse {
  Error error;
  int exit_code = kExitMisuse;
};

using Invocation = std::variant<RecordArguments, TopArguments, ReportArguments, ExportArguments,
                                DiffArguments, CompareArguments, DoctorArguments, Answer, Misuse>;

// `words` are those after the program's name.
Invocation ParseArguments(std::vector<std::string> words);

}  // namespace isoprof
