// `isoprof compare`: records two commands in turns until their comparison is clear.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/commands/diff_command.h"
#include "model/backend_options.h"

namespace isoprof {

struct CompareArguments : ComparingArguments {
  std::string before;  // shell commands
  std::string after;
  std::string prepare;
  std::optional<size_t> runs;  // of each side
  std::optional<int64_t> max_time_ns;
  size_t warmup = 0;
  BackendOptions sampling;  // its rate, mode and backend
  bool stay_root = false;
};
int RunCompare(const CompareArguments& arguments);

}  // namespace isoprof
