// What shared_memory.cc needs of handover.cc.
#pragma once

#include <string>

#include "base/result.h"

namespace isoprof {

// Tells the HandoverServer at `address` that this process has a region, and waits a moment.
Status KnockAt(const std::string& address);

}  // namespace isoprof
