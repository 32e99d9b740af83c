// The options that `record` and `top` take with a value, described without the parser's headers.
#pragma once

#include <vector>

#include "cli/arguments/option.h"
#include "cli/record_command.h"
#include "cli/top/top_command.h"

namespace isoprof {

// Those that both have. Until SettleRate(), the rate is 0 unless it was given.
std::vector<ValueOption> TargetValueOptions(RecordArguments& record);
void SettleRate(BackendOptions& sampling);

std::vector<ValueOption> RecordValueOptions(RecordArguments& record);
std::vector<ValueOption> TopValueOptions(TopArguments& top);

}  // namespace isoprof
