// An option of the command line, described without the parser's headers.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace isoprof {

using Setter = std::function<Status(const std::string&)>;

template <typename Target, typename Value>
Setter Into(Target& target, Result<Value> (*parse)(std::string_view)) {
  return [&target, parse](const std::string& text) -> Status {
    ISOPROF_ASSIGN(target, parse(text));
    return {};
  };
}

struct ValueOption {
  const char* names;  // as in "-n,--limit"
  const char* value;  // what the help calls it
  const char* help;
  Setter set;
};

}  // namespace isoprof
