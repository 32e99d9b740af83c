// The members of a JSON report that tell of stretches of time. A limit of 0 gives all rows.
#pragma once

#include <cstddef>

#include "base/result.h"
#include "profile/profile.h"
#include "report/json_writer.h"

namespace isoprof {

// Each adds `rows` to the open object, and the first also `counters`.
Status AddSpanRows(JsonWriter& json, const Profile& profile, size_t limit);
Status AddSlowestRows(JsonWriter& json, const Profile& profile, size_t count);
Status AddStallRows(JsonWriter& json, const Profile& profile, size_t limit);

}  // namespace isoprof
