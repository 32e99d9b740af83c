// The clocks. All times in a recording are MonotonicNow().
#pragma once

#include <cstdint>

namespace isoprof {

int64_t MonotonicNow();
int64_t UnixNow();

}  // namespace isoprof
