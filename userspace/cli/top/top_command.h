// The command `top`. It returns its exit code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/units.h"
#include "cli/record/record_command.h"
#include "profile/summary.h"

namespace isoprof {

struct TopArguments {
  RecordArguments record;  // its outputs are those of a save
  int64_t window_ns = 5 * kSecond;
  std::optional<GroupBy> by;
  size_t limit = 10;  // rows of a plain table; 0 for all
};
int RunTop(TopArguments arguments);

}  // namespace isoprof
