// Finds what ended the wait of a blocked sample. It holds all the wakes of a profile, so only the
// questions that need them make one.
#pragma once

#include <cstdint>
#include <vector>

#include "base/result.h"
#include "profile/profile.h"

namespace isoprof {

class Wakes {
 public:
  static Result<Wakes> Read(const Profile& profile);

  // Null if the sample is not blocked, or if that is unknown.
  const Wake* Of(const Sample& sample) const;
  bool empty() const { return wakes_.empty() && holders_.empty(); }

 private:
  explicit Wakes(const ProfileTables& tables) : tables_(&tables) {}

  const Wake* Find(const std::vector<Wake>& wakes, const Sample& sample) const;
  void FollowRetries(const std::vector<Sample>& waits);

  const ProfileTables* tables_;
  // Both by woken thread, and then by the start of the wait.
  std::vector<Wake> wakes_;
  std::vector<Wake> holders_;
};

}  // namespace isoprof
