#include "compat/process_watch.h"

#include <sys/event.h>

#include <cerrno>
#include <csignal>
#include <string>

#include "compat/posix/owners.h"

namespace isoprof {
namespace {

class KqueueWatch final : public ProcessWatch {
 public:
  KqueueWatch(uint32_t pid, UniqueFd queue) : pid_(pid), queue_(std::move(queue)) {}

  uint32_t pid() const override { return pid_; }

  bool HasEnded() override {
    struct kevent exit {};
    const timespec at_once{};
    ended_ = ended_ || kevent(queue_.get(), nullptr, 0, &exit, 1, &at_once) > 0;
    return ended_;
  }

  // Only -p asks for it, which macOS does not have.
  void StartCounting() override {}
  std::optional<int64_t> CpuTime() override { return std::nullopt; }

 private:
  const uint32_t pid_;
  UniqueFd queue_;
  bool ended_ = false;
};

}  // namespace

bool ProcessWatch::IsGone(uint32_t pid) {
  return kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH;
}

Result<std::unique_ptr<ProcessWatch>> ProcessWatch::Open(uint32_t pid) {
  const std::string what = "cannot record process " + std::to_string(pid);
  if (pid == static_cast<uint32_t>(getpid())) return Error{what + ": it is this recorder"};
  UniqueFd queue(kqueue());
  const struct kevent exit {
    .ident = pid, .filter = EVFILT_PROC, .flags = EV_ADD, .fflags = NOTE_EXIT
  };
  if (!queue.valid() || kevent(queue.get(), &exit, 1, nullptr, 0, nullptr) != 0)
    return SystemError(what, errno);
  return std::make_unique<KqueueWatch>(pid, std::move(queue));
}

}  // namespace isoprof
