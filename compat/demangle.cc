#include "compat/demangle.h"

#ifdef _MSC_VER

std::string isoprof::DemangleItanium(const std::string&) { return {}; }

#else

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

std::string isoprof::DemangleItanium(const std::string& mangled) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : "";
}

#endif
