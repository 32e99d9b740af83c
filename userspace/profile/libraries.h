// Tells a program's own code from that of its libraries, by names and paths.
#pragma once

#include "profile/labels.h"

namespace isoprof {

// Whether the function comes with the system, the compiler or the runtime.
bool IsStandardLibrary(const CodeName& code);

// Whether it is that, or a script of a package that the program has installed.
bool IsLibrary(const CodeName& code);

}  // namespace isoprof
