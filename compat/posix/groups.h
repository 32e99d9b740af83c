// A user's groups and ids, which POSIX leaves partly to each system.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compat/user.h"

namespace isoprof {

// The groups that a login would give the user.
std::vector<uint32_t> GroupsOf(const std::string& name, uint32_t primary_group);

// For every thread, and for good. Makes only system calls. If it fails, errno says why.
bool TakeIdsOf(const User& user);

}  // namespace isoprof
