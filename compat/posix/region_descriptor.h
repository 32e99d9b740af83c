// On POSIX systems a region is a descriptor of shared memory, and travels over a Unix socket.
#pragma once

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <optional>
#include <string_view>

#include "compat/posix/owners.h"
#include "compat/shared_memory.h"

namespace isoprof {

// `fd` may come from anyone.
Result<std::unique_ptr<SharedMemory>> MapRegion(UniqueFd fd);
// The sending half of HandoverServer. With an `fd` of -1, it says that there is no region.
Status SendDescriptor(const std::string& name, int fd);

// The rest differs by system. Descriptors never block, and are closed by an exec.

// Whether `fd` is shared memory that nobody can shrink.
bool IsSealedMemory(int fd);

// Tells the BPF programs of every recorder that watches this process where its region lies.
void AdvertiseAddress(const void* region);

UniqueFd OpenHandoverSocket();
// Returns the length of the address.
socklen_t SetHandoverAddress(std::string_view name, sockaddr_un& address);
UniqueFd AcceptHandover(int listener);
std::optional<uint32_t> PeerOf(int connection);

}  // namespace isoprof
