#include <fcntl.h>

#include <string>

#include "compat/posix/region_descriptor.h"

namespace isoprof {
namespace {

UniqueFd WithUsualFlags(int fd) {
  if (fd >= 0) {
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
  }
  return UniqueFd(fd);
}

}  // namespace

UniqueFd OpenHandoverSocket() { return WithUsualFlags(socket(AF_UNIX, SOCK_STREAM, 0)); }

// Not $TMPDIR, which is too long for an address, and may differ in the command.
socklen_t SetHandoverAddress(std::string_view name, sockaddr_un& address) {
  ("/tmp/" + std::string(name)).copy(address.sun_path, sizeof address.sun_path - 1);
  return sizeof address;
}

UniqueFd AcceptHandover(int listener) { return WithUsualFlags(accept(listener, nullptr, nullptr)); }

std::optional<uint32_t> PeerOf(int connection) {
  pid_t peer = 0;
  socklen_t size = sizeof peer;
  if (getsockopt(connection, SOL_LOCAL, LOCAL_PEERPID, &peer, &size) != 0) return std::nullopt;
  return peer;
}

}  // namespace isoprof
