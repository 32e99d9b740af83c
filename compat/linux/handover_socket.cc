#include <cstddef>

#include "compat/posix/region_descriptor.h"

namespace isoprof {

UniqueFd OpenHandoverSocket() {
  return UniqueFd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

// An abstract name, which leaves no file behind.
socklen_t SetHandoverAddress(std::string_view name, sockaddr_un& address) {
  return offsetof(sockaddr_un, sun_path) + 1 +
         name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
}

UniqueFd AcceptHandover(int listener) {
  return UniqueFd(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

std::optional<uint32_t> PeerOf(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer.pid;
}

}  // namespace isoprof
