// `isoprof diff`, and what it is given once its arguments are parsed.
#pragma once

#include <string>

#include "report/comparison.h"

namespace isoprof {

// The exit code of a comparison that worked, and found more than --fail-above allows.
constexpr int kExitSlower = 3;

struct DiffArguments : DiffRequest {
  std::string page;  // the path of an HTML page to write as well
  bool json = false;
};
int RunDiff(const DiffArguments& arguments);

}  // namespace isoprof
