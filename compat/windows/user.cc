// An elevated process on Windows is still its user's, so there are no rights to give up.
#include "compat/user.h"

namespace isoprof {

Result<std::optional<User>> SudoCaller() { return std::optional<User>(); }

std::optional<User> NobodyIfRoot() { return std::nullopt; }

Status WithFileRightsOf(const std::optional<User>&, const std::function<Status()>& work) {
  return work();
}

void ShedCapabilities() {}

Status BecomeUser(const User&) { return {}; }

}  // namespace isoprof
