#include <algorithm>

#include "compat/windows/processes.h"

namespace isoprof {

// It is named so that the launcher and the sampler need know only the pid. Opening a job that does
// not exist makes an empty one, which goes with its handle.
UniqueHandle JobOfCommand(uint32_t pid) {
  const std::wstring name = LR"(Local\isoprof-job-)" + std::to_wstring(GetCurrentProcessId()) +
                            L"-" + std::to_wstring(pid);
  return UniqueHandle(CreateJobObjectW(nullptr, name.c_str()));
}

std::vector<uint32_t> ProcessesOf(HANDLE job) {
  constexpr size_t kMostProcesses = 4096;
  std::vector<ULONG_PTR> room(1 + kMostProcesses);
  auto* list = reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(room.data());
  QueryInformationJobObject(job, JobObjectBasicProcessIdList, list,
                            static_cast<DWORD>(room.size() * sizeof room[0]), nullptr);
  std::vector<uint32_t> pids;
  const ULONG_PTR* ids = list->ProcessIdList;
  for (DWORD i = 0; i < list->NumberOfProcessIdsInList; ++i)
    pids.push_back(static_cast<uint32_t>(ids[i]));
  return pids;
}

std::optional<int64_t> CpuTimeOfProcess(HANDLE process) {
  // wine answers with the times of the process that asks.
  if (IsWine()) return std::nullopt;
  FILETIME created, ended, kernel, user;
  if (!GetProcessTimes(process, &created, &ended, &kernel, &user)) return std::nullopt;
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION job{};
  if (const UniqueHandle family = JobOfCommand(GetProcessId(process)); family.valid()) {
    QueryInformationJobObject(family.get(), JobObjectBasicAccountingInformation, &job, sizeof job,
                              nullptr);
  }
  return std::max<int64_t>(NanosecondsOf(kernel) + NanosecondsOf(user),
                           (job.TotalKernelTime.QuadPart + job.TotalUserTime.QuadPart) * 100);
}

}  // namespace isoprof
