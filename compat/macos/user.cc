#include "compat/user.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/text.h"
#include "compat/posix/groups.h"

// pthread_setugid_np is deprecated, yet nothing else changes the rights of one thread.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace isoprof {

// setgroups() takes no more than these 16.
std::vector<uint32_t> GroupsOf(const std::string& name, uint32_t primary_group) {
  int groups[NGROUPS_MAX] = {};
  int count = NGROUPS_MAX;
  getgrouplist(name.c_str(), static_cast<int>(primary_group), groups, &count);
  return {groups, groups + std::min(count, NGROUPS_MAX)};
}

Status WithFileRightsOf(const std::optional<User>& user, const std::function<Status()>& work) {
  constexpr uint32_t kOwnIdentity = UINT32_MAX - 100;  // KAUTH_UID_NONE and KAUTH_GID_NONE
  if (!user || user->id == geteuid()) return work();
  if (pthread_setugid_np(user->id, user->group) != 0) {
    const int code = errno;
    return SystemError("cannot act as " + Printable(user->name) + ", who called sudo", code);
  }
  Status status = work();
  pthread_setugid_np(kOwnIdentity, kOwnIdentity);
  return status;
}

void ShedCapabilities() {}

Status BecomeUser(const User& user) {
  if (TakeIdsOf(user)) return {};
  const int code = errno;
  return SystemError("cannot become " + Printable(user.name) + ", who called sudo", code);
}

}  // namespace isoprof
