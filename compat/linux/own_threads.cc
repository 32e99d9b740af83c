#include "compat/own_threads.h"

#include <fcntl.h>
#include <link.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <ctime>
#include <string_view>

#include "base/units.h"
#include "compat/process.h"

namespace isoprof {

void BecomeInterrupter(const char* name) {
  prctl(PR_SET_NAME, name);
  prctl(PR_SET_TIMERSLACK, 1);
  // Since Linux 6.12, a short time slice lets a thread that wakes go ahead of a busy one.
  struct {
    uint32_t size = 48;
    uint32_t policy = SCHED_OTHER;
    uint64_t flags = 0;
    int32_t nice = getpriority(PRIO_PROCESS, 0);
    uint32_t priority = 0;
    uint64_t slice_ns = 100 * kMicrosecond;
    uint64_t unused[2] = {};
  } attributes;
  if (sched_getscheduler(0) == SCHED_OTHER) syscall(SYS_sched_setattr, 0, &attributes, 0);
  syscall(SYS_close_range, 0, UINT_MAX, CLOSE_RANGE_UNSHARE);
}

std::vector<uint32_t> ListOwnThreads() {
  auto tids = ListThreads(getpid());
  return tids.ok() ? std::move(*tids) : std::vector<uint32_t>();
}

size_t CountOwnThreads() {
  struct stat status {};
  return stat("/proc/self/task", &status) == 0 ? status.st_nlink - 2 : 0;
}

bool IsMainThread() { return gettid() == getpid(); }

std::string OwnThreadName(uint32_t tid) { return ThreadName(getpid(), tid); }

std::optional<int64_t> OwnThreadCpuTime(uint32_t tid) {
  // What pthread_getcpuclockid gives: the id, "per thread" and "as the scheduler counts".
  const auto clock = static_cast<clockid_t>(~tid << 3 | 4 | 2);
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return time.tv_sec * kSecond + time.tv_nsec;
}

bool OwnThreadIsRunnable(uint32_t tid) {
  const std::string path = "/proc/self/task/" + std::to_string(tid) + "/stat";
  const long fd = syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  // "TID (NAME) STATE ...", where NAME may hold anything, and only numbers follow.
  char start[64];
  const std::string_view text(start, std::max(syscall(SYS_read, fd, start, sizeof start), 0L));
  syscall(SYS_close, fd);
  return text.substr(std::min(text.rfind(')'), text.size())).starts_with(") R");
}

void SignalThread(uint32_t tid, int signal, void* token) {
  siginfo_t info{};
  info.si_signo = signal;
  info.si_code = SI_QUEUE;
  info.si_pid = getpid();
  info.si_value.sival_ptr = token;
  syscall(SYS_rt_tgsigqueueinfo, info.si_pid, tid, signal, &info);
}

std::vector<Mapping> ListOwnMappings() {
  auto mappings = ListMappings(getpid());
  return mappings.ok() ? std::move(*mappings) : std::vector<Mapping>();
}

uint64_t LoadedCodeVersion() {
  uint64_t version = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* result) {
        *static_cast<uint64_t*>(result) = info->dlpi_adds + info->dlpi_subs;
        return 1;
      },
      &version);
  return version;
}

uint64_t ImageToken() {
  // The bytes also seed the stack protector, so only 32 bits of a hash of them are given out.
  return static_cast<uint32_t>(
      std::hash<std::string_view>()({reinterpret_cast<const char*>(getauxval(AT_RANDOM)), 16}));
}

void WaitOnWord(const uint32_t& word, uint32_t seen, std::optional<int64_t> deadline_ns) {
  const timespec deadline{deadline_ns.value_or(0) / kSecond, deadline_ns.value_or(0) % kSecond};
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, seen, deadline_ns ? &deadline : nullptr, nullptr,
          FUTEX_BITSET_MATCH_ANY);
}

void WakeWord(uint32_t& word) { syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX); }

}  // namespace isoprof
