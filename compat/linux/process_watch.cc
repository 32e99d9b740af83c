#include "compat/process_watch.h"

#include <poll.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <iterator>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "compat/file.h"
#include "compat/linux/proc.h"
#include "compat/posix/owners.h"
#include "compat/process.h"

namespace isoprof {
namespace {

int64_t LeadingNumber(std::string_view text) {
  text = Trim(text);
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::optional<uint32_t> ProcessOfThread(uint32_t tid) {
  constexpr std::string_view kField = "\nTgid:";
  const Result<std::string> status = ReadWholeFile(ProcPath(tid, "status"));
  const size_t at = status.ok() ? status->find(kField) : std::string::npos;
  if (at == std::string::npos) return std::nullopt;
  return static_cast<uint32_t>(LeadingNumber(std::string_view(*status).substr(at + kField.size())));
}

std::set<uint32_t> ChildrenOf(uint32_t pid) {
  std::set<uint32_t> children;
  const auto threads = ListThreads(pid);
  if (!threads.ok()) return children;
  for (const uint32_t tid : *threads) {
    const auto list = ReadWholeFile(ProcPath(pid, "task/" + std::to_string(tid) + "/children"));
    if (!list.ok()) continue;
    for (const std::string_view child : Split(*list, " ")) {
      children.insert(static_cast<uint32_t>(LeadingNumber(child)));
    }
  }
  return children;
}

struct CpuUse {
  int64_t own_ns = 0;
  int64_t reaped_ns = 0;    // of the children that it has waited for
  int64_t start_ticks = 0;  // tells the process from a later one with the same pid
  bool is_zombie = false;   // or at least its first thread is

  int64_t total_ns() const { return own_ns + reaped_ns; }
};

std::optional<CpuUse> ReadCpuUse(uint32_t pid) {
  clockid_t clock{};
  timespec own{};
  if (clock_getcpuclockid(static_cast<pid_t>(pid), &clock) != 0) return std::nullopt;
  if (clock_gettime(clock, &own) != 0) return std::nullopt;
  const std::vector<std::string> fields = StatFields(pid);
  if (fields.size() <= kStatStartTime) return std::nullopt;
  const int64_t ticks = LeadingNumber(fields[kStatUserTimeOfChildren]) +
                        LeadingNumber(fields[kStatSystemTimeOfChildren]);
  return CpuUse{own.tv_sec * kSecond + own.tv_nsec, ticks * (kSecond / sysconf(_SC_CLK_TCK)),
                LeadingNumber(fields[kStatStartTime]),
                fields[kStatState] == "Z" || fields[kStatState] == "X"};
}

int64_t CpuTimeOfTrees(std::vector<uint32_t> pids) {
  int64_t total = 0;
  while (!pids.empty()) {
    const uint32_t pid = pids.back();
    pids.pop_back();
    total += ReadCpuUse(pid).value_or(CpuUse{}).total_ns();
    for (const uint32_t child : ChildrenOf(pid)) pids.push_back(child);
  }
  return total;
}

UniqueFd OpenPidfd(uint32_t pid) {
  return UniqueFd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
}

// False also if that cannot be told now, as for want of a descriptor.
bool AllThreadsHaveExited(uint32_t pid) {
  const UniqueFd pidfd = OpenPidfd(pid);
  if (!pidfd.valid()) return errno == ESRCH || errno == EINVAL || errno == ENOENT;
  pollfd exit{pidfd.get(), POLLIN, 0};
  return poll(&exit, 1, 0) > 0;
}

// It keeps no descriptor, since the fallback watches every process of a build.
class ProcWatch final : public ProcessWatch {
 public:
  explicit ProcWatch(uint32_t pid) : pid_(pid) {}

  uint32_t pid() const override { return pid_; }
  std::set<uint32_t> Children() const override { return ChildrenOf(pid_); }

  void StartCounting() override {
    older_children_ = ChildrenOf(pid_);
    if (!HasEnded()) first_ = latest_;
  }

  bool HasEnded() override {
    if (ended_) return true;
    const std::optional<CpuUse> use = ReadCpuUse(pid_);
    ended_ = (use && latest_ && use->start_ticks != latest_->start_ticks) ||
             ((!use || use->is_zombie) && AllThreadsHaveExited(pid_));
    if (use && !ended_) latest_ = use;
    return ended_;
  }

  std::optional<int64_t> CpuTime() override {
    const std::set<uint32_t> children = HasEnded() ? std::set<uint32_t>() : ChildrenOf(pid_);
    if (!first_ || !latest_) return std::nullopt;
    // The kernel keeps one sum for all reaped children, those that were not followed included.
    if (latest_->reaped_ns != first_->reaped_ns &&
        !std::includes(children.begin(), children.end(), older_children_.begin(),
                       older_children_.end())) {
      return std::nullopt;
    }
    std::vector<uint32_t> followed;
    std::set_difference(children.begin(), children.end(), older_children_.begin(),
                        older_children_.end(), std::back_inserter(followed));
    return latest_->total_ns() - first_->total_ns() + CpuTimeOfTrees(std::move(followed));
  }

 private:
  const uint32_t pid_;
  bool ended_ = false;
  std::set<uint32_t> older_children_;
  std::optional<CpuUse> first_;
  std::optional<CpuUse> latest_;
};

}  // namespace

bool ProcessWatch::IsGone(uint32_t pid) {
  return ProcessOfThread(pid).value_or(pid) == pid && AllThreadsHaveExited(pid);
}

Result<std::unique_ptr<ProcessWatch>> ProcessWatch::Open(uint32_t pid) {
  const std::string what = "cannot record process " + std::to_string(pid);
  if (pid == static_cast<uint32_t>(getpid())) return Error{what + ": it is this recorder"};
  if (!OpenPidfd(pid).valid()) {
    const int code = errno;
    if (const std::optional<uint32_t> process = ProcessOfThread(pid); process && *process != pid) {
      return Error{what + ": that is a thread of process " + std::to_string(*process) +
                   ". Use -p " + std::to_string(*process) + ", then --thread " +
                   std::to_string(pid) + " with report or export"};
    }
    if (code != ESRCH && code != EINVAL) return SystemError(what, code);
    return Error{what + ": there is no such process. `pgrep NAME` finds a process's id"};
  }
  auto watch = std::make_unique<ProcWatch>(pid);
  if (watch->HasEnded()) return Error{what + ": it has already ended"};
  return std::unique_ptr<ProcessWatch>(std::move(watch));
}

}  // namespace isoprof
