// Folded stacks, as flame graph tools read them: "root;...;leaf MICROSECONDS", each path once.
#pragma once

#include "base/bytes.h"
#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

Status WriteFolded(const Profile& profile, ByteSink& sink);

}  // namespace isoprof
