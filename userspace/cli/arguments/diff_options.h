// The options of `isoprof diff` and `isoprof compare`.
#pragma once

#include <vector>

#include "cli/arguments/option.h"
#include "cli/commands/compare_command.h"
#include "cli/commands/diff_command.h"

namespace isoprof {

// The options that take a value, apart from the filters. They write to `diff`.
std::vector<ValueOption> DiffValueOptions(ComparingArguments& diff);
// Those that `compare` has besides.
std::vector<ValueOption> CompareValueOptions(CompareArguments& compare);

Status CheckSides(const DiffArguments& diff);

}  // namespace isoprof
