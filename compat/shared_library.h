// For a library that few runs need, and that need not be installed.
#pragma once

#include "base/result.h"

namespace isoprof {

// The library stays loaded.
Result<void*> LoadFunction(const char* library, const char* name);

}  // namespace isoprof
