// The options that `record` and `top` take with a value, described without the parser's headers.
#pragma once

#include <vector>

#include "cli/arguments/option.h"
#include "cli/record/record_command.h"
#include "cli/top/top_command.h"

namespace isoprof {

// Those that both have. Until SettleSampling(), the rate is 0 unless it was given.
std::vector<ValueOption> TargetValueOptions(RecordArguments& record);
// Fails if the options of the event do not go with the others.
Status SettleSampling(RecordArguments& record);

std::vector<ValueOption> RecordValueOptions(RecordArguments& record);
std::vector<ValueOption> TopValueOptions(TopArguments& top);

}  // namespace isoprof
