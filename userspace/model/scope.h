// Targets that are chosen by a rule, and so include the processes that come later.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace isoprof {

// At most one of the three is given. With none, targets are added one by one.
struct Scope {
  bool all = false;
  std::string cgroup;              // a path, or the name of a unit or a container
  std::vector<std::string> names;  // globs

  bool is_wide() const { return all || !cgroup.empty() || !names.empty(); }
};

// What the system says of a wide scope.
class ScopeWatch {
 public:
  virtual ~ScopeWatch() = default;

  // The processes that run now, without the recorder.
  virtual std::vector<uint32_t> List() const = 0;
  // For one that was listed: whether it has left the scope by an exec.
  virtual bool HasLeft(uint32_t pid) const = 0;
  // Whether no process can ever enter it again.
  virtual bool HasEnded() const = 0;
  // Since some earlier time. Empty where the system keeps no such count.
  virtual std::optional<int64_t> CpuTime() const = 0;
};

}  // namespace isoprof
