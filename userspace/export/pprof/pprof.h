// A profile as pprof's profile.proto, not yet compressed. It holds samples and no events.
#pragma once

#include "base/bytes.h"
#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

Status WritePprof(const Profile& profile, ByteSink& sink, bool fleet_labels);

}  // namespace isoprof
