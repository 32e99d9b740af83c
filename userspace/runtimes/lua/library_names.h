// The names under which a script reaches a function in C, such as `string.format`.
#pragma once

#include <string>

#include "runtimes/lua/layout.h"

namespace isoprof::lua {

// Nothing for an object that is no string, or a longer one than `most`.
std::optional<std::string> ReadString(const Layout& layout, TargetMemory& memory, uint64_t string,
                                      uint64_t most);

// It looks among the loaded modules, as Lua's tracebacks do. Empty if none has the function.
std::string NameInLibraries(const Layout& layout, TargetMemory& memory, uint64_t global,
                            uint64_t function);

}  // namespace isoprof::lua
