#include "compat/process_watch.h"

#include "compat/windows/processes.h"

namespace isoprof {
namespace {

// The handle keeps the pid from being used again, and the times from vanishing.
class HandleWatch final : public ProcessWatch {
 public:
  HandleWatch(uint32_t pid, UniqueHandle process) : pid_(pid), process_(std::move(process)) {}

  uint32_t pid() const override { return pid_; }
  void StartCounting() override { first_ns_ = CpuTimeOfProcess(process_.get()); }
  bool HasEnded() override { return process_.IsSignaled(); }

  std::optional<int64_t> CpuTime() override {
    const std::optional<int64_t> now_ns = CpuTimeOfProcess(process_.get());
    return first_ns_ && now_ns ? std::optional(*now_ns - *first_ns_) : std::nullopt;
  }

 private:
  const uint32_t pid_;
  const UniqueHandle process_;
  std::optional<int64_t> first_ns_;
};

// An elevated process has the right to open any other, but switched off.
void EnableDebugPrivilege() {
  HANDLE opened = nullptr;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &opened)) return;
  const UniqueHandle token(opened);
  TOKEN_PRIVILEGES wanted{1, {{{}, SE_PRIVILEGE_ENABLED}}};
  if (LookupPrivilegeValueW(nullptr, L"SeDebugPrivilege", &wanted.Privileges[0].Luid))
    AdjustTokenPrivileges(opened, FALSE, &wanted, 0, nullptr, nullptr);
}

}  // namespace

bool ProcessWatch::IsGone(uint32_t pid) {
  const UniqueHandle process(OpenProcess(SYNCHRONIZE, FALSE, pid));
  if (process.valid()) return process.IsSignaled();
  return GetLastError() == ERROR_INVALID_PARAMETER &&
         !UniqueHandle(OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, pid)).valid();
}

Result<std::unique_ptr<ProcessWatch>> ProcessWatch::Open(uint32_t pid) {
  const std::string what = "cannot record process " + std::to_string(pid);
  if (pid == GetCurrentProcessId()) return Error{what + ": it is this recorder"};
  EnableDebugPrivilege();
  UniqueHandle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, pid));
  if (!process.valid()) {
    if (const DWORD code = GetLastError(); code != ERROR_INVALID_PARAMETER) {
      return Error{WindowsError(what, code).message +
                   ". Run isoprof as its user, and elevated if it is"};
    }
    const UniqueHandle thread(OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, pid));
    if (!thread.valid())
      return Error{what + ": there is no such process. `tasklist` shows each process's id"};
    const std::string owner = std::to_string(GetProcessIdOfThread(thread.get()));
    return Error{what + ": that is a thread of process " + owner + ". Use -p " + owner};
  }
  if (process.IsSignaled()) return Error{what + ": it has already ended"};
  return std::make_unique<HandleWatch>(pid, std::move(process));
}

}  // namespace isoprof
