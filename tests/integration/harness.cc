#include "tests/integration/harness.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace isoprof::test {
namespace {

namespace fs = std::filesystem;

void Need(bool condition, const std::string& complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

double ToSeconds(timeval time) { return time.tv_sec + time.tv_usec / 1e6; }

bool Redirect(int descriptor, const std::string& path, int flags) {
  const int file = open(path.c_str(), flags | O_CLOEXEC);
  return file >= 0 && dup2(file, descriptor) >= 0;
}

bool Become(const passwd& user) {
  return initgroups(user.pw_name, user.pw_gid) == 0 && setgid(user.pw_gid) == 0 &&
         setuid(user.pw_uid) == 0;
}

bool Crashed(int status) {
  const auto signals = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
  return WIFSIGNALED(status) && std::count(signals.begin(), signals.end(), WTERMSIG(status)) > 0;
}

bool HasSanitizerReport(const std::string& text) {
  // Without its space, the first would match a frame such as "dart::bin::PathSanitizer::".
  const auto marks = {"Sanitizer: ", "Sanitizer:DEADLYSIGNAL", ": runtime error: "};
  return std::any_of(marks.begin(), marks.end(),
                     [&](const char* mark) { return text.find(mark) != std::string::npos; });
}

[[noreturn]] void ExecInChild(Words command, const RunOptions& options, const passwd* user,
                              const TempDir& streams) {
  // A shell starts its background jobs with some of these ignored, and that is inherited.
  for (int signal : {SIGINT, SIGQUIT, SIGHUP, SIGPIPE}) std::signal(signal, SIG_DFL);
  for (const char* name : {"SUDO_UID", "SUDO_GID", "SUDO_USER"}) unsetenv(name);
  for (const auto& [name, value] : options.env) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  if (setpgid(0, 0) == 0 && Redirect(STDIN_FILENO, streams / "in", O_RDONLY) &&
      Redirect(STDOUT_FILENO, streams / "out", O_WRONLY | O_APPEND) &&
      Redirect(STDERR_FILENO, streams / "err", O_WRONLY | O_APPEND) &&
      (options.folder.empty() || chdir(options.folder.c_str()) == 0) && (!user || Become(*user)) &&
      prctl(PR_SET_PDEATHSIG, SIGKILL) == 0) {
    execvp(argv[0], argv.data());
  }
  perror(argv[0]);
  _exit(127);
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string Cpu() {
  utsname system{};
  uname(&system);
  return system.machine;
}

bool InCi() {
  const char* ci = getenv("CI");
  return ci && *ci;
}

// Asks the system and not isoprof, so that a broken backend fails its tests instead of skipping.
std::string WhyNoBpf() {
  if (!ISOPROF_HAS_BPF) return "isoprof was built without its BPF backend";
  if (!Exists("/sys/kernel/btf/vmlinux")) return "this kernel has no BTF";
  const std::string status = ReadFile("/proc/self/status");
  const uint64_t held = std::stoull(status.substr(status.find("CapEff:") + 7), nullptr, 16);
  const auto has = [&](int capability) { return (held >> capability & 1) != 0; };
  if (has(CAP_SYS_ADMIN) || (has(CAP_BPF) && has(CAP_PERFMON))) return "";
  return "BPF needs root, or CAP_BPF and CAP_PERFMON";
}

std::string WhyNotRoot() { return geteuid() == 0 ? "" : "this test needs root"; }

// Root is not enough in a chroot, nor in most containers.
std::string WhyNoNamespaces() {
  if (geteuid() != 0) return WhyNotRoot();
  const Outcome tried = RunCommand(
      {"unshare", "--pid", "--mount-proc", "--time", "--fork", "unshare", "--user", "true"});
  return tried.code == 0 ? "" : "this test needs new namespaces: " + tried.err;
}

TempDir::TempDir() : path_("/tmp/isoprof-test-XXXXXX") {
  Need(mkdtemp(path_.data()), "cannot make a folder in /tmp");
  fs::permissions(path_, fs::perms::all);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Words TempDir::List() const {
  Words names;
  for (const auto& entry : fs::directory_iterator(path_)) names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

std::string ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  Need(file.is_open(), "cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void WriteFile(const std::string& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  Need((file << text).flush().good(), "cannot write " + path);
}

void CopyFile(const std::string& from, const std::string& to) { fs::copy_file(from, to); }
bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

uint64_t FileSize(const std::string& path) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  return error ? 0 : size;
}

std::string Isoprof() { return ISOPROF_BIN_DIR "/isoprof"; }
std::string Library() { return ISOPROF_LIB_DIR "/libisoprof.so"; }
std::string Program(const std::string& name) { return ISOPROF_BIN_DIR "/" + name + "_program"; }
std::string Workload(const std::string& name) { return ISOPROF_WORKLOAD_DIR "/" + name; }

std::string Staged(const std::string& program) {
  static const TempDir stage;
  const fs::path build = fs::path(ISOPROF_BIN_DIR).parent_path();
  const auto stage_file = [&](const fs::path& file) {
    const fs::path relative = file.lexically_relative(build);
    const fs::path copy = stage / relative;
    fs::create_directories(copy.parent_path());
    fs::copy_file(file, copy, fs::copy_options::skip_existing);
    for (fs::path part = relative; !part.empty(); part = part.parent_path()) {
      fs::permissions(stage / part, static_cast<fs::perms>(0755));
    }
    return copy;
  };
  if (Exists(ISOPROF_LIB_DIR)) {
    for (const auto& entry : fs::recursive_directory_iterator(ISOPROF_LIB_DIR)) {
      if (entry.is_regular_file()) stage_file(entry.path());
    }
  }
  return stage_file(program);
}

RunOptions UnderSudo(const std::string& folder) {
  const passwd* nobody = getpwnam("nobody");
  Need(nobody, "there is no user nobody");
  return {.env = {{"SUDO_USER", "nobody"},
                  {"SUDO_UID", std::to_string(nobody->pw_uid)},
                  {"SUDO_GID", std::to_string(nobody->pw_gid)}},
          .folder = folder};
}

Process::Process(const Words& command, const RunOptions& options)
    : name_(testing::PrintToString(command)),
      timeout_s_(options.timeout_s),
      may_crash_(options.may_crash) {
  const passwd* user = options.user.empty() ? nullptr : getpwnam(options.user.c_str());
  Need(user || options.user.empty(), "there is no user " + options.user);
  WriteFile(streams_ / "in", options.input);
  WriteFile(streams_ / "out", "");
  WriteFile(streams_ / "err", "");
  // The pipe closes at exec, so the pid is the program's by the time that a test uses it.
  int started[2];
  Need(pipe2(started, O_CLOEXEC) == 0, "cannot make a pipe");
  pid_ = fork();
  if (pid_ == 0) ExecInChild(command, options, user, streams_);
  close(started[1]);
  char byte;
  const bool closed = read(started[0], &byte, 1) == 0;
  close(started[0]);
  Need(pid_ > 0 && closed, "cannot start " + name_);
}

// The child is reaped only here, so until now no other process can have its id or its group's.
Process::~Process() {
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  int status = 0;
  waitpid(pid_, &status, 0);
  const std::string errors = err();
  EXPECT_TRUE(may_crash_ || !Crashed(status))
      << name_ << " crashed with signal " << WTERMSIG(status) << ":\n"
      << errors;
  EXPECT_FALSE(HasSanitizerReport(errors) || HasSanitizerReport(out())) << name_ << ":\n"
                                                                        << errors << out();
}

std::string Process::out() const { return ReadFile(streams_ / "out"); }
std::string Process::err() const { return ReadFile(streams_ / "err"); }
void Process::Signal(int signal) const { Need(kill(pid_, signal) == 0, "cannot signal " + name_); }

bool Process::Running() const {
  siginfo_t info{};
  return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0;
}

Outcome Process::Wait() {
  const bool ended = WaitUntil([&] { return !Running(); }, timeout_s_);
  Need(ended, name_ + " did not end in time:\n" + err());
  siginfo_t info{};
  rusage usage{};
  // Unlike its wrapper, the system call also gives the usage.
  Need(syscall(SYS_waitid, P_PID, pid_, &info, WEXITED | WNOWAIT, &usage) == 0,
       "cannot wait for " + name_);
  return {.code = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status,
          .out = out(),
          .err = err(),
          .cpu_s = ToSeconds(usage.ru_utime) + ToSeconds(usage.ru_stime),
          .peak_bytes = static_cast<uint64_t>(usage.ru_maxrss) * 1024};
}

Outcome RunCommand(const Words& command, const RunOptions& options) {
  return Process(command, options).Wait();
}

Outcome MustRun(const Words& command, const RunOptions& options) {
  Outcome outcome = RunCommand(command, options);
  Need(outcome.code == 0, testing::PrintToString(command) + " exited with " +
                              std::to_string(outcome.code) + ":\n" + outcome.err);
  return outcome;
}

bool WaitUntil(const std::function<bool()>& condition, double timeout_s) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(timeout_s);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    usleep(5000);
  }
  return true;
}

double CpuSeconds(pid_t pid) {
  clockid_t clock;
  timespec time{};
  Need(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &time) == 0,
       "cannot read the CPU time of " + std::to_string(pid));
  return time.tv_sec + time.tv_nsec / 1e9;
}

void WaitForCpu(pid_t pid, double seconds) {
  const double goal = CpuSeconds(pid) + seconds;
  Need(WaitUntil([&] { return CpuSeconds(pid) >= goal; }), std::to_string(pid) + " does not run");
}

double Printed(const std::string& out, const std::string& key) {
  const size_t at = ("\n" + out).find("\n" + key + " ");
  Need(at != std::string::npos, "no line starts with " + key + " in:\n" + out);
  return std::stod(out.substr(at + key.size()));
}

}  // namespace isoprof::test
