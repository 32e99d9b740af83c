// The rows of `report --by waker`, as text and as JSON.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/result.h"
#include "profile/profile.h"
#include "report/json_writer.h"

namespace isoprof {

// It begins with a blank line.
Result<std::string> WakersText(const Profile& profile, std::optional<size_t> limit, size_t width);

// Adds the member "rows". A limit of 0 gives all.
Status AddWakerRows(JsonWriter& json, const Profile& profile, size_t limit);

}  // namespace isoprof
