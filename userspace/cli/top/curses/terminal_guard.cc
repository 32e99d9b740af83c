#include "cli/top/curses/terminal_guard.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <new>

namespace isoprof {

struct TerminalGuard::Shared {
  termios before{};
  termios during{};
  char undoing[256] = {};
  size_t size = 0;
  std::atomic<int> is_armed = 0;
};

TerminalGuard::TerminalGuard() {
  void* memory =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int ends[2];
  if (memory == MAP_FAILED) return;
  shared_ = new (memory) Shared;
  if (tcgetattr(STDOUT_FILENO, &shared_->before) != 0 || pipe(ends) != 0) return;
  const UniqueFd reading(ends[0]);
  pipe_ = UniqueFd(ends[1]);
  fcntl(pipe_.get(), F_SETFD, FD_CLOEXEC);
  child_ = fork();
  if (child_ == 0) Watch(reading.get());
}

void TerminalGuard::Watch(int end_of_pipe) const {
  close(pipe_.get());
  // What is sent to the whole job then spares it, and it may set modes from the background.
  setsid();
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) signal(number, SIG_IGN);
  for (char nothing = 0; read(end_of_pipe, &nothing, 1) < 0 && errno == EINTR;) {
  }
  if (shared_->is_armed) {
    // The shell may have been quicker, and have set modes of its own.
    termios now{};
    if (tcgetattr(STDOUT_FILENO, &now) == 0 && now.c_lflag == shared_->during.c_lflag &&
        now.c_iflag == shared_->during.c_iflag)
      tcsetattr(STDOUT_FILENO, TCSANOW, &shared_->before);
    [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, shared_->undoing, shared_->size);
  }
  _exit(0);
}

TerminalGuard::~TerminalGuard() {
  pipe_ = UniqueFd();
  if (child_ > 0) waitpid(child_, nullptr, 0);
  if (shared_) munmap(shared_, sizeof *shared_);
}

void TerminalGuard::Arm(std::string_view undoing) {
  if (!shared_) return;
  tcgetattr(STDOUT_FILENO, &shared_->during);
  shared_->size = undoing.copy(shared_->undoing, sizeof shared_->undoing);
  shared_->is_armed = 1;
}

void TerminalGuard::Disarm() {
  if (shared_) shared_->is_armed = 0;
}

}  // namespace isoprof
