// SharedMemory on Linux: a memfd whose size is sealed.
#pragma once

#include <memory>

#include "compat/posix/owners.h"
#include "compat/shared_memory.h"

namespace isoprof {

// `fd` may come from anyone.
Result<std::unique_ptr<SharedMemory>> MapSealedMemory(UniqueFd fd);

// The sending half of HandoverServer.
Status SendDescriptor(const std::string& address, int fd);

}  // namespace isoprof
