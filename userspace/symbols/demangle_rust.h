// Rust's mangled names.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace isoprof {

// Each gives the path without hashes, or nothing if `symbol` is not Rust's.
// The legacy scheme starts with _ZN, and v0 with _R.
std::optional<std::string> DemangleRustLegacy(std::string_view symbol);
std::optional<std::string> DemangleRustV0(std::string_view symbol);

}  // namespace isoprof
