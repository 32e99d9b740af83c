#include "backends/ebpf/linux_scope.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>

#include "backends/ebpf/cgroups.h"
#include "backends/ebpf/globs.h"
#include "base/text.h"
#include "base/units.h"
#include "compat/linux/proc.h"
#include "compat/process.h"
#include "compat/this_process.h"

namespace isoprof {

Result<std::unique_ptr<LinuxScope>> LinuxScope::Open(const Scope& scope) {
  if (!scope.is_wide()) return nullptr;
  auto opened = std::make_unique<LinuxScope>();
  if (!scope.names.empty()) {
    opened->kind_ = ISOPROF_SCOPE_NAMES;
    ISOPROF_ASSIGN(opened->names_, CompileGlobs(scope.names));
  } else if (!scope.cgroup.empty()) {
    if (const Status status = opened->OpenCgroup(scope.cgroup); !status.ok())
      return Error{"--cgroup '" + Printable(scope.cgroup) + "': " + status.error().message};
  }
  return opened;
}

Status LinuxScope::OpenCgroup(const std::string& given) {
  kind_ = ISOPROF_SCOPE_CGROUP;
  ISOPROF_ASSIGN(folder_, FindCgroup(given));
  cgroup_ = UniqueFd(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat status {};
  if (!cgroup_.valid() || fstat(cgroup_.get(), &status) != 0)
    return SystemError("cannot open it", errno);
  cgroup_id_ = status.st_ino;
  return {};
}

void LinuxScope::AddTo(isoprof_settings& settings) const {
  settings.scope = kind_;
  settings.cgroup = cgroup_id_;
  settings.names = names_;
}

std::vector<uint32_t> LinuxScope::List() const {
  std::vector<uint32_t> pids;
  if (kind_ == ISOPROF_SCOPE_CGROUP) {
    for (const std::string& folder : CgroupsFrom(folder_)) {
      const Result<std::string> list = ReadWholeFile(folder + "/cgroup.procs");
      if (!list.ok()) continue;
      for (const std::string_view pid : Split(*list, "\n"))
        pids.push_back(static_cast<uint32_t>(std::strtoul(pid.data(), nullptr, 10)));
    }
  } else if (Result<std::vector<uint32_t>> all = NumberedEntries("/proc"); all.ok()) {
    pids = std::move(*all);
  }
  // A group lists a process outside this pid namespace as 0.
  std::erase_if(pids,
                [&](uint32_t pid) { return pid == 0 || pid == CurrentPid() || HasLeft(pid); });
  return pids;
}

bool LinuxScope::HasLeft(uint32_t pid) const {
  return kind_ == ISOPROF_SCOPE_NAMES && !MatchesGlobs(names_, ThreadName(pid, pid));
}

// A group that is made again under the same name is another, which the timers do not follow.
bool LinuxScope::HasEnded() const {
  struct stat status {};
  return cgroup_.valid() && fstatat(cgroup_.get(), "cgroup.procs", &status, 0) != 0 &&
         errno == ENOENT;
}

std::optional<int64_t> LinuxScope::CpuTime() const {
  if (!cgroup_.valid() || HasEnded()) return std::nullopt;
  const Result<std::string> text = ReadWholeFile(folder_ + "/cpu.stat");
  int64_t microseconds = 0;
  if (!text.ok() || std::sscanf(text->c_str(), "usage_usec %" SCNd64, &microseconds) != 1)
    return std::nullopt;
  return microseconds * kMicrosecond;
}

}  // namespace isoprof
