// Parent and child talk over one socket pair. The child sends an errno value when it has taken on
// its user (0 if all went well), waits for one byte, and execs. The exec closes the socket; if it
// fails, the child sends a second errno value.
#include "compat/child_process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/text.h"
#include "base/units.h"
#include "compat/file.h"
#include "compat/posix/groups.h"

extern char** environ;

namespace isoprof {

struct Inheritance {
  sigset_t blocked;
  sigset_t ignored;
  std::array<rlimit, RLIM_NLIMITS> limits;
};

namespace {

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> EnvironmentFor(const LaunchOptions& options) {
  std::map<std::string, std::string> changes = options.environment;
  if (const std::optional<User>& user = options.user) {
    changes.insert({{"HOME", user->home}, {"USER", user->name}, {"LOGNAME", user->name}});
  }
  std::vector<std::string> entries;
  for (char** next = environ; *next; ++next) {
    const std::string entry = *next;
    if (!changes.contains(entry.substr(0, entry.find('=')))) entries.push_back(entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(name + "=" + value);
  return entries;
}

template <typename T>
bool Receive(int socket, T& value) {
  ssize_t count = 0;
  do {
    count = recv(socket, &value, sizeof value, MSG_WAITALL);
  } while (count < 0 && errno == EINTR);
  return count == sizeof value;
}

template <typename T>
void Send(int socket, T value) {
  send(socket, &value, sizeof value, MSG_NOSIGNAL);
}

// The child's side. Another thread may have held any lock at the fork, so the constructor prepares
// everything beforehand, and Run() and what it calls make only system calls.
class HeldProgram {
 public:
  HeldProgram(const LaunchOptions& options, const Inheritance& inheritance)
      : options_(options),
        inheritance_(inheritance),
        arguments_(options.arguments),
        shell_arguments_{"/bin/sh", "--", options.program},
        environment_(EnvironmentFor(options)) {
    shell_arguments_.insert(shell_arguments_.end(), arguments_.begin() + 1, arguments_.end());
    argv_ = Pointers(arguments_);
    shell_argv_ = Pointers(shell_arguments_);
    envp_ = Pointers(environment_);
  }

  [[noreturn]] void Run(int socket) const {
    if (options_.has_own_session) setsid();
    if (options_.is_silenced) Silence();
    RestoreInheritance();
    const int refusal = !options_.user || TakeIdsOf(*options_.user) ? 0 : errno;
    Send(socket, refusal);
    if (char go = 0; refusal == 0 && Receive(socket, go)) {
      // Until now every signal was blocked, so that one sent meanwhile acts on the command.
      sigprocmask(SIG_SETMASK, &inheritance_.blocked, nullptr);
      execve(options_.program.c_str(), argv_.data(), envp_.data());
      const int code = errno;
      // As in a shell, text without a #! line is a shell script.
      if (code == ENOEXEC && IsText()) execve(shell_argv_[0], shell_argv_.data(), envp_.data());
      Send(socket, code);
    }
    _exit(CommandFailure::kNotExecutable);
  }

 private:
  static void Silence() {
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) dup2(null, fd);
  }

  void RestoreInheritance() const {
    for (int number = 1; number < NSIG; ++number) {
      signal(number, sigismember(&inheritance_.ignored, number) == 1 ? SIG_IGN : SIG_DFL);
    }
    for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
      setrlimit(resource, &inheritance_.limits[resource]);
    }
  }

  bool IsText() const {
    char start[80];
    const int fd = open(options_.program.c_str(), O_RDONLY | O_CLOEXEC);
    const ssize_t count = read(fd, start, sizeof start);
    return count >= 0 && std::find(start, start + count, '\0') == start + count;
  }

  const LaunchOptions& options_;
  const Inheritance& inheritance_;
  std::vector<std::string> arguments_, shell_arguments_, environment_;
  std::vector<char*> argv_, shell_argv_, envp_;
};

int64_t Nanoseconds(const timeval& time) {
  return time.tv_sec * kSecond + time.tv_usec * kMicrosecond;
}

class ForkedChild final : public ChildProcess {
 public:
  ForkedChild(pid_t pid, File socket, std::string program)
      : pid_(pid), socket_(std::move(socket)), program_(std::move(program)) {}

  ~ForkedChild() override {
    if (started_ || exit_) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  uint32_t pid() const override { return static_cast<uint32_t>(pid_); }

  // The errno value that the child sends next; 0 if it has closed the socket.
  int NextReport() {
    int code = 0;
    return Receive(static_cast<int>(socket_.handle()), code) ? code : 0;
  }

  std::optional<CommandFailure> Release() override {
    Send(static_cast<int>(socket_.handle()), char{1});
    const int code = NextReport();
    started_ = code == 0;
    if (started_) return std::nullopt;
    const std::string what = "cannot run " + Printable(program_);
    if (code != ENOENT) {
      return CommandFailure{SystemError(what, code), CommandFailure::kNotExecutable};
    }
    // The file itself was found a moment ago.
    return CommandFailure{Error{what + ": its interpreter or loader does not exist. In a script, "
                                       "check the #! line, and that lines do not end in CRLF"},
                          CommandFailure::kNotFound};
  }

  void Forward(const StopRequest& request) override {
    if (Exit() || (request.from_keyboard && getpgid(pid_) == getpgrp())) return;
    kill(pid_, request.signal);
  }

  std::optional<ChildExit> Exit() override {
    int status = 0;
    rusage usage{};
    if (!exit_ && wait4(pid_, &status, WNOHANG, &usage) == pid_) {
      exit_ = ChildExit{WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
                        Nanoseconds(usage.ru_utime) + Nanoseconds(usage.ru_stime)};
    }
    return exit_;
  }

 private:
  const pid_t pid_;
  File socket_;
  const std::string program_;
  bool started_ = false;
  std::optional<ChildExit> exit_;
};

}  // namespace

std::shared_ptr<const Inheritance> SaveInheritance() {
  // Else an output would take a closed stream's number, and messages would be written into it.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
  auto saved = std::make_shared<Inheritance>();
  pthread_sigmask(SIG_BLOCK, nullptr, &saved->blocked);
  sigemptyset(&saved->ignored);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) {
      sigaddset(&saved->ignored, number);
    }
  }
  for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
    getrlimit(resource, &saved->limits[resource]);
  }
  // The recorder takes one for each CPU, binary and target.
  const rlim_t descriptors = saved->limits[RLIMIT_NOFILE].rlim_max;
  const rlimit raised{descriptors, descriptors};
  setrlimit(RLIMIT_NOFILE, &raised);
  return saved;
}

Result<std::unique_ptr<ChildProcess>> ChildProcess::LaunchHeld(const LaunchOptions& options,
                                                               const Inheritance& inheritance) {
  const std::string what = "cannot start " + Printable(options.program);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return SystemError(what, errno);
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  File own_end(ends[0], options.program);
  const HeldProgram program(options, inheritance);

  signal(SIGCHLD, SIG_DFL);  // were it ignored, the system would discard the exit code
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = fork();
  if (pid == 0) {
    close(ends[0]);
    program.Run(ends[1]);
  }
  const int code = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  close(ends[1]);
  if (pid < 0) return SystemError(what, code);

  auto child = std::make_unique<ForkedChild>(pid, std::move(own_end), options.program);
  if (const int refusal = child->NextReport(); refusal != 0) {
    return SystemError(what + " as " + Printable(options.user->name), refusal);
  }
  return std::unique_ptr<ChildProcess>(std::move(child));
}

}  // namespace isoprof
