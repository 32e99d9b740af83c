// Rust's mangled names.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace isoprof {

// The path without its hash, or nothing if `symbol` is not Rust's.
std::optional<std::string> DemangleRust(std::string_view symbol);

}  // namespace isoprof
