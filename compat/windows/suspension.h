// Windows leaves a thread suspended when the process that suspended it ends. So each suspension
// stands inside a SuspensionPermit, and a recorder that must end at once calls EndSuspensions().
#pragma once

#include <atomic>

namespace isoprof {

// Both words are sequentially consistent: either the permit is refused, or it is waited for.
class SuspensionPermit {
 public:
  SuspensionPermit() { ++held_; }
  SuspensionPermit(const SuspensionPermit&) = delete;
  ~SuspensionPermit() { --held_; }

  bool granted() const { return !ended_; }

  // Returns when no thread is suspended by this process; none will be again.
  static void EndSuspensions() {
    ended_ = true;
    while (held_ != 0) continue;
  }

 private:
  static inline std::atomic<int> held_;
  static inline std::atomic<bool> ended_;
};

}  // namespace isoprof
