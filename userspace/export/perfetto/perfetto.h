// A trace in Perfetto's own protobuf format, which holds far more than a Chrome trace can.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

// Returns warnings for the user.
Result<std::vector<std::string>> WritePerfettoTrace(const Profile& profile, bool per_thread,
                                                    ByteSink& sink);

}  // namespace isoprof
