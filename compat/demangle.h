// The C++ runtime's own demangler for the names that gcc and clang make.
#pragma once

#include <string>

namespace isoprof {

// Empty if the name is malformed, or if the runtime has no such demangler, as MSVC's has not.
std::string DemangleItanium(const std::string& mangled);

}  // namespace isoprof
