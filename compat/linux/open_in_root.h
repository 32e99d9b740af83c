// Opens a path as a process with another root would: links and ".." cannot lead out of that folder.
#pragma once

#include <string>

#include "compat/posix/owners.h"

namespace isoprof {

// These take open()'s flags, and set errno on failure.
UniqueFd OpenInRoot(int root, const std::string& path, int flags);

// The same without openat2, which systemd refuses to every unit that has DynamicUser.
UniqueFd WalkInRoot(int root, const std::string& path, int flags);

}  // namespace isoprof
