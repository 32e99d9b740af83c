#include "compat/user.h"

#include <grp.h>
#include <linux/limits.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "compat/posix/groups.h"

namespace isoprof {
namespace {

struct FileRights {
  uid_t user = 0;
  gid_t group = 0;
  std::vector<gid_t> groups;
};

// These calls report no errors, but given -1 they return the id in force.
uid_t FileUser() { return setfsuid(-1); }
gid_t FileGroup() { return setfsgid(-1); }

FileRights RightsOfThisThread() {
  std::vector<gid_t> groups(std::max(getgroups(0, nullptr), 0));
  groups.resize(std::max(getgroups(static_cast<int>(groups.size()), groups.data()), 0));
  return {FileUser(), FileGroup(), std::move(groups)};
}

bool Adopt(const FileRights& rights) {
  // The C library's setgroups() would change every thread.
  const bool grouped = syscall(SYS_setgroups, rights.groups.size(), rights.groups.data()) == 0;
  setfsgid(rights.group);
  setfsuid(rights.user);
  return grouped && FileGroup() == rights.group && FileUser() == rights.user;
}

}  // namespace

std::vector<uint32_t> GroupsOf(const std::string& name, uint32_t primary_group) {
  std::vector<gid_t> groups(NGROUPS_MAX);
  int count = NGROUPS_MAX;
  getgrouplist(name.c_str(), primary_group, groups.data(), &count);
  return {groups.begin(), groups.begin() + std::min(count, NGROUPS_MAX)};
}

Status WithFileRightsOf(const std::optional<User>& user, const std::function<Status()>& work) {
  if (!user || user->id == geteuid()) return work();
  const FileRights own = RightsOfThisThread();
  Status status = Adopt({user->id, user->group, user->groups})
                      ? work()
                      : Error{"cannot act as " + Printable(user->name) +
                              ", who called sudo: this process may not change its ids. To work as "
                              "root, unset SUDO_UID"};
  Adopt(own);
  return status;
}

}  // namespace isoprof
