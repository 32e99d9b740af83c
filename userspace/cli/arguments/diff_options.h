// The options and the help of `isoprof diff`.
#pragma once

#include <vector>

#include "cli/arguments/option.h"
#include "cli/commands/diff_command.h"

namespace isoprof {

extern const char* const kDiffUsage;
extern const char* const kDiffExamples;

// The options that take a value, apart from the filters. They write to `diff`.
std::vector<ValueOption> DiffValueOptions(DiffArguments& diff);

}  // namespace isoprof
