// Writes one HTML page that needs no network: a flame graph, a table of functions, filters, and
// activity over time. The page's own source is in web/.
#pragma once

#include "base/bytes.h"
#include "base/result.h"
#include "profile/diff/diff.h"
#include "profile/profile.h"

namespace isoprof {

Status WritePage(const Profile& profile, ByteSink& out);

// The same page with a differential flame graph. `diff` is the comparison of these two profiles.
Status WriteDiffPage(const Profile& before, const Profile& after, const ProfileDiff& diff,
                     ByteSink& out);

}  // namespace isoprof
