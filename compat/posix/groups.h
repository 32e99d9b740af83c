// getgrouplist() is not in POSIX, and each system gives it other types.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace isoprof {

// The groups that a login would give the user.
std::vector<uint32_t> GroupsOf(const std::string& name, uint32_t primary_group);

}  // namespace isoprof
