// The VM tags of Node's and V8's native functions.
#pragma once

#include <string_view>

namespace isoprof::v8 {

// As Runtime::TagOf().
std::string_view TagOfFunction(std::string_view function);

}  // namespace isoprof::v8
