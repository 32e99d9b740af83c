// The names that V8 gives its code in a perf map or jitdump.
#pragma once

#include <string_view>

#include "symbols/binary.h"

namespace isoprof {

// "JS:*name file:line:column", where the name may be empty, and both may hold spaces. All tiers of
// a function give the same result.
NamedFrame NameV8Code(std::string_view logged);

}  // namespace isoprof
