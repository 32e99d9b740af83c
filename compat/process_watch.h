// Watches a running process from outside: whether it has ended, and how much CPU time it has used.
// Another process that later gets the same pid is never mistaken for it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>

#include "base/result.h"

namespace isoprof {

class ProcessWatch {
 public:
  // Refuses an id that is unknown, a thread's, this process's, or that of one that has ended.
  static Result<std::unique_ptr<ProcessWatch>> Open(uint32_t pid);
  // Whether that is because nothing runs under the id.
  static bool IsGone(uint32_t pid);
  virtual ~ProcessWatch() = default;

  virtual uint32_t pid() const = 0;
  // Those that it has started and that run now. Only Linux tells.
  virtual std::set<uint32_t> Children() const { return {}; }

  // Counts CPU time from now on.
  virtual void StartCounting() = 0;
  // Also notes the CPU time, which vanishes with the process; so call it often.
  virtual bool HasEnded() = 0;
  // Of the process and the children that it has started since StartCounting(). Empty if that
  // cannot be told.
  virtual std::optional<int64_t> CpuTime() = 0;
};

}  // namespace isoprof
