// Which CPUs are online. A virtual machine may have hundreds more that are merely possible.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace isoprof {

// Takes the kernel's form of a list, such as "0-3,8".
std::vector<uint32_t> ParseCpuList(std::string_view text);
// Never empty.
Result<std::vector<uint32_t>> OnlineCpus();

}  // namespace isoprof
