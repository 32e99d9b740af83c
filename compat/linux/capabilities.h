// The capabilities of the calling thread.
#pragma once

#include <functional>

#include "base/result.h"

namespace isoprof {

// Takes a CAP_* number.
bool HasCapability(unsigned capability);
// On this thread alone.
Status WithoutCapability(unsigned capability, const std::function<Status()>& work);

}  // namespace isoprof
