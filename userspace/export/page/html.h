// Writes one HTML page that needs no network: a timeline, a flame graph, tables and
// filters. The page's own source is in web/.
#pragma once

#include "base/bytes.h"
#include "base/result.h"
#include "profile/profile.h"
#include "report/comparison.h"

namespace isoprof {

Status WritePage(const Profile& profile, ByteSink& out);

// The same page with a differential flame graph. The profiles are those of the typical runs.
Status WriteDiffPage(const Profile& before, const Profile& after, const Comparison& comparison,
                     ByteSink& out);

}  // namespace isoprof
