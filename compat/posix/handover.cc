// A VM sends its region's descriptor over a Unix socket, and waits for the recorder to
// close the connection. The kernel keeps the descriptor even if the VM dies first.
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstring>
#include <list>
#include <random>

#include "base/units.h"
#include "compat/clock.h"
#include "compat/posix/region_descriptor.h"

namespace isoprof {
namespace {

constexpr int kPatienceMs = 500;
// Among hundreds of processes that start together, a sender may get no CPU for seconds after it
// has connected.
constexpr int64_t kPatienceWithSender = 10 * kSecond;
#ifdef MSG_CMSG_CLOEXEC
constexpr int kReceiveFlags = MSG_CMSG_CLOEXEC;
#else
constexpr int kReceiveFlags = 0;
#endif

// Anyone can list sockets, so an address starts with a secret that is no part of the name.
constexpr size_t kSecretBytes = 16;

struct DescriptorMessage {
  char secret[kSecretBytes] = {};
  iovec data{secret, sizeof secret};
  alignas(cmsghdr) char control[CMSG_LEN(sizeof(int))] = {};
  msghdr header{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

struct SocketAddress {
  explicit SocketAddress(std::string_view whole)
      : length(SetHandoverAddress(whole.substr(std::min(whole.size(), kSecretBytes)), address)) {}

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
  bool is_file() const { return address.sun_path[0] != '\0'; }

  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t length;
};

// Until `fd` has input or is closed. The sender may be sampled meanwhile, and each signal ends a
// poll.
void Await(int fd, int limit_ms) {
  const int64_t end_ns = MonotonicNow() + limit_ms * kMillisecond;
  pollfd input{fd, POLLIN, 0};
  while (limit_ms > 0 && poll(&input, 1, limit_ms) < 0 && errno == EINTR)
    limit_ms = static_cast<int>((end_ns - MonotonicNow()) / kMillisecond);
}

// Repeats a call while the listener's queue is full, or too many descriptors are on their way.
template <typename Call>
bool WhenThereIsRoom(const Call& call) {
  constexpr int kStepMs = 10;
  for (int waited_ms = 0; call() < 0; waited_ms += kStepMs) {
    if ((errno != EAGAIN && errno != ETOOMANYREFS) || waited_ms >= kPatienceMs) return false;
    Await(-1, kStepMs);
  }
  return true;
}

class Server final : public HandoverServer {
 public:
  Server(UniqueFd listener, std::string address)
      : listener_(std::move(listener)), address_(std::move(address)) {}
  ~Server() override {
    if (const SocketAddress place(address_); place.is_file()) unlink(place.address.sun_path);
  }

  const std::string& address() const override { return address_; }
  intptr_t wait_handle() const override { return listener_.get(); }

  std::vector<Offer> Take() override {
    constexpr size_t kMaxPending = 64;
    // Even an accept that finds nothing makes and drops a socket, which costs far more than asking.
    pollfd waiting{listener_.get(), POLLIN, 0};
    while (pending_.size() < kMaxPending && poll(&waiting, 1, 0) != 0) {
      UniqueFd fd = AcceptHandover(listener_.get());
      if (!fd.valid()) break;
      pending_.push_back({std::move(fd), MonotonicNow() + kPatienceWithSender});
    }
    std::vector<Offer> offers;
    pending_.remove_if([&](Connection& connection) { return Receive(connection, offers); });
    return offers;
  }

 private:
  struct Connection {
    UniqueFd fd;
    int64_t deadline_ns;
  };

  // Returns false to try again later.
  bool Receive(Connection& connection, std::vector<Offer>& offers) const {
    DescriptorMessage message;
    const ssize_t size = recvmsg(connection.fd.get(), &message.header, kReceiveFlags);
    if (size < 0) return errno != EAGAIN || MonotonicNow() > connection.deadline_ns;
    const cmsghdr* control = CMSG_FIRSTHDR(&message.header);
    int fd = -1;
    if (control && control->cmsg_type == SCM_RIGHTS && control->cmsg_len == CMSG_LEN(sizeof fd))
      std::memcpy(&fd, CMSG_DATA(control), sizeof fd);
    UniqueFd received(fd);
    const std::optional<uint32_t> peer = PeerOf(connection.fd.get());
    if (!peer || !address_.starts_with(std::string_view(message.secret, kSecretBytes))) return true;
    Offer offer{.pid = *peer, .waiting = std::make_shared<UniqueFd>(std::move(connection.fd))};
    if (!received.valid()) {
      offer.trouble =
          message.header.msg_flags & MSG_CTRUNC
              ? "the recorder has no descriptor left for its region; raise `ulimit -n`"
              : "it could not make its region, which takes a descriptor and 1 GB of sparse "
                "memory; raise its `ulimit -v`, `ulimit -f` or `ulimit -n`";
    } else if (auto memory = MapRegion(std::move(received)); memory.ok()) {
      offer.memory = std::move(*memory);
    } else {
      offer.trouble = memory.error().message;
    }
    offers.push_back(std::move(offer));
    return true;
  }

  UniqueFd listener_;
  std::string address_;
  std::list<Connection> pending_;
};

}  // namespace

Result<std::unique_ptr<HandoverServer>> HandoverServer::Create() {
  // The time makes the name one that no later recorder has, since it outlives us in environments.
  std::random_device random;
  std::string name;
  while (name.size() < kSecretBytes) name += static_cast<char>('a' + random() % 26);
  name += "isoprof-" + std::to_string(getpid()) + "-" + std::to_string(UnixNow());
  const SocketAddress place(name);
  UniqueFd listener = OpenHandoverSocket();
  if (!listener.valid() || bind(listener.get(), place.get(), place.length) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    const int code = errno;
    return SystemError("cannot listen for the regions of VMs", code);
  }
  // Under sudo the command is another user's.
  if (place.is_file()) chmod(place.address.sun_path, 0666);
  return std::make_unique<Server>(std::move(listener), name);
}

Status SendDescriptor(const std::string& name, int fd) {
  DescriptorMessage message;
  name.copy(message.secret, kSecretBytes);
  cmsghdr* control = CMSG_FIRSTHDR(&message.header);
  control->cmsg_len = CMSG_LEN(sizeof fd);
  control->cmsg_level = SOL_SOCKET;
  control->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(control), &fd, sizeof fd);
  if (fd < 0) {
    message.header.msg_control = nullptr;
    message.header.msg_controllen = 0;
  }
  const SocketAddress place(name);
  const UniqueFd connection = OpenHandoverSocket();
  if (!connection.valid() ||
      !WhenThereIsRoom([&] { return connect(connection.get(), place.get(), place.length); }) ||
      !WhenThereIsRoom([&] { return sendmsg(connection.get(), &message.header, MSG_NOSIGNAL); })) {
    const int code = errno;
    return SystemError("cannot reach the recorder that launched this process", code);
  }
  Await(connection.get(), kPatienceMs);
  return {};
}

}  // namespace isoprof
