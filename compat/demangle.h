// The C++ runtime's own demangler for the names that gcc and clang make.
#pragma once

#include <string>

namespace isoprof {

// Empty if the name is malformed, or if the runtime has no such demangler, as MSVC's has not.
// In a program that links isoprof_bounded_demangler, also if the text would be over 1 MiB.
std::string DemangleItanium(const std::string& mangled);

}  // namespace isoprof
