// A function of Lua has no name but the one in its source, as in `function Account:deposit(sum)`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace isoprof::lua {

struct Definition {
  uint32_t line = 0;  // from 1
  uint32_t last_line = 0;
  uint32_t parameters = 0;  // with `self`, and without `...`
};

// Empty if the function has no name there, or if the text does not fit the definition.
std::string NameInSource(std::string_view source, const Definition& definition);

}  // namespace isoprof::lua
