// Turns a linker's symbol into the name of the function as a programmer would write it.
#pragma once

#include <string>
#include <string_view>

namespace isoprof {

// Demangles C++ and Rust, and leaves out return types, parameter lists, ABI tags, hashes and clone
// suffixes. What it cannot demangle comes back as it is.
std::string ReadableName(std::string_view symbol);

// What ReadableName() leaves out too, such as `shop::Cart::Add(int) const`. It is empty unless the
// symbol is that of a C++ function.
std::string SignatureOf(std::string_view symbol);

bool IsMangled(std::string_view symbol);

// `parse` for the compiler's copies and pieces of it, such as `parse.isra.0` and `parse.cold`.
std::string_view WithoutCloneSuffix(std::string_view symbol);

}  // namespace isoprof
