#include "backends/ebpf/cgroups.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <cstring>
#include <filesystem>

#include "base/text.h"

namespace isoprof {
namespace {

int64_t FileSystemOf(const std::string& path) {
  struct statfs system {};
  return statfs((path + "/").c_str(), &system) == 0 ? system.f_type : 0;
}

// `name` is that of a group's folder.
bool IsCalled(std::string_view name, const std::string& given) {
  // As long as the id that `docker ps` shows.
  constexpr size_t kShortestId = 12;
  const std::string lower = AsciiLower(name);
  const std::string wanted = AsciiLower(given);
  for (const char* suffix : {"", ".service", ".scope", ".slice"}) {
    if (lower == wanted + suffix) return true;
  }
  // A container's monitor has a group with the same id.
  return wanted.size() >= kShortestId &&
         wanted.find_first_not_of("0123456789abcdef") == std::string::npos &&
         (lower.starts_with(wanted) || lower.find("-" + wanted) != std::string::npos) &&
         lower.find("conmon") == std::string::npos;
}

Result<std::string> SearchCgroups(const std::string& root, const std::string& given) {
  constexpr size_t kMostListed = 5;
  std::vector<std::string> found;
  for (const std::string& folder : CgroupsFrom(root)) {
    if (folder != root && IsCalled(BaseName(folder), given))
      found.push_back(folder.substr(root.size()));
  }
  if (found.size() == 1) return root + found.front();
  if (found.empty()) {
    return Error{"no such group runs under " + root +
                 ". Give a unit, a container's id, or a path as /proc/PID/cgroup shows it"};
  }
  const size_t count = found.size();
  found.resize(std::min(count, kMostListed));
  return Error{Printable(fmt::format("{} groups have that name. Give the path of one: {}", count,
                                     fmt::join(found, ", ")))};
}

}  // namespace

Result<std::string> FindCgroup(const std::string& given) {
  if (given.starts_with('/') || given.starts_with('.')) {
    const int64_t system = FileSystemOf(given);
    if (system == CGROUP2_SUPER_MAGIC) return given;
    if (system == CGROUP_SUPER_MAGIC)
      return Error{"that is a group of cgroup v1. Give its twin in the hierarchy of cgroup v2"};
  }
  for (const std::string root : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}) {
    if (FileSystemOf(root) != CGROUP2_SUPER_MAGIC) continue;
    const std::string folder = root + "/" + given;
    return FileSystemOf(folder) == CGROUP2_SUPER_MAGIC ? folder : SearchCgroups(root, given);
  }
  return Error{"cgroup v2 is not mounted at /sys/fs/cgroup. Give the folder of a group in it"};
}

std::vector<std::string> CgroupsFrom(const std::string& folder) {
  std::vector<std::string> folders = {folder};
  // A group may be removed meanwhile, which must not end the walk.
  for (size_t at = 0; at < folders.size(); ++at) {
    std::error_code gone;
    for (std::filesystem::directory_iterator entry(folders[at], gone), end; !gone && entry != end;
         entry.increment(gone)) {
      if (std::error_code ignored; entry->is_directory(ignored)) folders.push_back(entry->path());
    }
  }
  return folders;
}

std::string PathOfCgroup(const isoprof_cgroup_path& path) {
  std::string text;
  for (const auto& name : path.names) {
    const std::string_view part(name, strnlen(name, sizeof name));
    if (part.empty()) return text.empty() ? "/" : text;
    text.insert(0, "/" + std::string(part));
  }
  return "..." + text;
}

}  // namespace isoprof
