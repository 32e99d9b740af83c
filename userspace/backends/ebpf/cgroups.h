// The hierarchy of cgroup v2, as its file system shows it.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "bpf/sampler.h"

namespace isoprof {

// The folder of the group that a user means: by its folder, by its path as /proc/PID/cgroup has it,
// or by the name of a systemd unit or the id of a container.
Result<std::string> FindCgroup(const std::string& given);

// That folder, and those of all the groups under it.
std::vector<std::string> CgroupsFrom(const std::string& folder);

// As /proc/PID/cgroup has it. A path that is too deep starts with "...".
std::string PathOfCgroup(const isoprof_cgroup_path& path);

}  // namespace isoprof
