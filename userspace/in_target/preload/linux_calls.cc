// The calls that go wrong for a program that has a thread that it does not know of. The kernel
// refuses the first two. The C library repeats the rest on every thread, and aborts if the results
// differ, as they do once the program has changed its own thread's capabilities.
#include <dlfcn.h>
#include <grp.h>
#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <functional>

#include "in_target/interrupter/interrupter.h"

namespace {

template <typename... Arguments>
int CallAlone(const char* name, Arguments... arguments) {
  const auto call = reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name));
  int result = -1;
  int code = errno;
  const auto work = [&] {
    errno = code;
    result = call(arguments...);
    code = errno;
  };
  // A std::function takes no memory to hold a reference.
  isoprof::WithoutInterrupter(std::cref(work));
  errno = code;
  return result;
}

}  // namespace

#pragma GCC visibility push(default)
int unshare(int flags) noexcept { return CallAlone("unshare", flags); }
int setns(int fd, int type) noexcept { return CallAlone("setns", fd, type); }
int setuid(uid_t id) noexcept { return CallAlone("setuid", id); }
int setgid(gid_t id) noexcept { return CallAlone("setgid", id); }
int seteuid(uid_t id) noexcept { return CallAlone("seteuid", id); }
int setegid(gid_t id) noexcept { return CallAlone("setegid", id); }
int setreuid(uid_t real, uid_t own) noexcept { return CallAlone("setreuid", real, own); }
int setregid(gid_t real, gid_t own) noexcept { return CallAlone("setregid", real, own); }
int setresuid(uid_t real, uid_t own, uid_t saved) noexcept {
  return CallAlone("setresuid", real, own, saved);
}
int setresgid(gid_t real, gid_t own, gid_t saved) noexcept {
  return CallAlone("setresgid", real, own, saved);
}
int setgroups(size_t count, const gid_t* groups) noexcept {
  return CallAlone("setgroups", count, groups);
}
int initgroups(const char* user, gid_t group) { return CallAlone("initgroups", user, group); }
#pragma GCC visibility pop
