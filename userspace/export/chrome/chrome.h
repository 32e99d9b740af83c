// One Chrome trace that DevTools, Perfetto, chrome://tracing, speedscope and Firefox Profiler read.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

// Returns warnings for the user.
Result<std::vector<std::string>> WriteChromeTrace(const Profile& profile, bool per_thread,
                                                  ByteSink& sink);

}  // namespace isoprof
