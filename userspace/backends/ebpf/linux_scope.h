// A scope, as the BPF programs are told it and as /proc and the cgroup file system show it.
#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "bpf/sampler.h"
#include "compat/posix/owners.h"
#include "model/scope.h"

namespace isoprof {

class LinuxScope final : public ScopeWatch {
 public:
  // Null for a scope that is not wide.
  static Result<std::unique_ptr<LinuxScope>> Open(const Scope& scope);

  void AddTo(isoprof_settings& settings) const;
  // -1 unless it is a cgroup.
  int cgroup_fd() const { return cgroup_.get(); }

  std::vector<uint32_t> List() const override;
  bool HasLeft(uint32_t pid) const override;
  bool HasEnded() const override;
  std::optional<int64_t> CpuTime() const override;

 private:
  Status OpenCgroup(const std::string& given);

  uint32_t kind_ = ISOPROF_SCOPE_ALL;
  isoprof_globs names_{};
  std::string folder_;
  UniqueFd cgroup_;
  uint64_t cgroup_id_ = 0;
};

}  // namespace isoprof
