#include "compat/user.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <limits>

#include "base/text.h"
#include "compat/posix/groups.h"

namespace isoprof {
namespace {

Result<std::optional<uint32_t>> IdFromEnvironment(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string_view text = Trim(value ? value : "");
  if (text.empty()) return std::optional<uint32_t>();
  uint32_t id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  // To the calls that set ids, the largest means "stay as you are".
  if (error != std::errc() || end != text.data() + text.size() ||
      id == std::numeric_limits<uint32_t>::max()) {
    return Error{std::string("cannot tell who called sudo: ") + variable + " is '" +
                 Printable(text) + "', which is not an id. Correct it or unset it"};
  }
  return std::optional(id);
}

}  // namespace

bool TakeIdsOf(const User& user) {
  return setgroups(user.groups.size(), user.groups.data()) == 0 && setgid(user.group) == 0 &&
         setuid(user.id) == 0;
}

std::optional<User> NobodyIfRoot() {
  constexpr uint32_t kNobody = 65534;
  if (geteuid() != 0) return std::nullopt;
  return User{kNobody, kNobody, {}, "nobody", "/"};
}

Result<std::optional<User>> SudoCaller() {
  if (geteuid() != 0) return std::optional<User>();
  ISOPROF_ASSIGN(const std::optional<uint32_t> id, IdFromEnvironment("SUDO_UID"));
  if (id.value_or(0) == 0) return std::optional<User>();
  ISOPROF_ASSIGN(const std::optional<uint32_t> group, IdFromEnvironment("SUDO_GID"));

  if (const passwd* account = getpwuid(*id)) {
    User user{*id, group.value_or(account->pw_gid), {}, account->pw_name, account->pw_dir};
    user.groups = GroupsOf(user.name, account->pw_gid);
    return std::optional(std::move(user));
  }
  // Containers often run under an id that has no account.
  return std::optional(User{*id, group.value_or(*id), {}, std::to_string(*id), "/"});
}

}  // namespace isoprof
