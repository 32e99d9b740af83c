// Tells a program's own code from that of its libraries, by names and paths.
#pragma once

#include "profile/labels.h"

namespace isoprof {

// Whether the function comes with the system, the compiler or the runtime.
bool IsStandardLibrary(const CodeName& code);

// Whether it is that, or a script of a package that the program has installed.
bool IsLibrary(const CodeName& code);

// Python's event loops are scripts, which the program's own code calls. They wait in a selector.
bool IsEventLoop(const CodeName& code);
bool IsSelector(const CodeName& code);
// Whether a JVM is in this function while it waits to enter a `synchronized` block.
bool EntersMonitor(std::string_view function);
// Code that a JVM has generated for its own use.
bool IsVmStub(const CodeName& code);

}  // namespace isoprof
