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
#include <span>
#include <string_view>

#include "base/units.h"
#include "compat/linux/proc.h"
#include "compat/posix/owners.h"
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

// The list is in order of address, and the kernel puts each new library below the older ones. So a
// program that loads thousands does not have all of them read again for each.
std::vector<Mapping> ListOwnMappings(uint64_t limit) {
  const UniqueFd maps(open("/proc/self/maps", O_RDONLY | O_CLOEXEC));
  std::vector<Mapping> mappings;
  std::string text;
  char chunk[4096];
  for (ssize_t size = 0; (size = read(maps.get(), chunk, sizeof chunk)) > 0;) {
    text.append(chunk, size);
    size_t start = 0;
    for (size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
      auto [mapping, is_code] = ParseMapsLine(text.substr(start, end - start));
      if (is_code && mapping.start >= limit) return mappings;
      if (is_code) mappings.push_back(std::move(mapping));
    }
    text.erase(0, start);
  }
  return mappings;
}

// The loader lists its objects in the order in which it loaded them.
uint64_t EndOfCodeLoadedSince(uint64_t version) {
  struct Search {
    uint64_t version;
    uint64_t loaded = 0;
    uint64_t listed = 0;
    uint64_t end = 0;
  } result{version};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* argument) {
        Search& search = *static_cast<Search*>(argument);
        search.loaded = info->dlpi_adds - info->dlpi_subs;
        const uint64_t changes = info->dlpi_adds + info->dlpi_subs - search.version;
        if (++search.listed + changes <= search.loaded) return 0;
        for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (segment.p_type == PT_LOAD)
            search.end =
                std::max<uint64_t>(search.end, info->dlpi_addr + segment.p_vaddr + segment.p_memsz);
        }
        return 0;
      },
      &result);
  // The list leaves out the objects of dlmopen.
  return result.listed == result.loaded ? result.end : UINT64_MAX;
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
