#include "compat/linux/open_in_root.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <vector>

#include "base/text.h"

namespace isoprof {

UniqueFd OpenInRoot(int root, const std::string& path, int flags) {
  open_how how{.flags = static_cast<uint64_t>(flags | O_CLOEXEC),
               .mode = 0,
               .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  UniqueFd fd(static_cast<int>(syscall(SYS_openat2, root, path.c_str(), &how, sizeof how)));
  // A walk through ".." fails with EAGAIN if anything on the machine is renamed or mounted
  // meanwhile.
  if (fd.valid() || (errno != ENOSYS && errno != EAGAIN)) return fd;
  return WalkInRoot(root, path, flags);
}

// The kernel follows no link here, so one that appears meanwhile only makes the walk fail.
UniqueFd WalkInRoot(int root, const std::string& path, int flags) {
  constexpr int kMostLinks = 40;
  constexpr size_t kDeepest = 128;
  std::vector<std::string> names;  // the next one is last
  std::vector<UniqueFd> folders;
  const auto push = [&](std::string_view text) {
    if (text.starts_with('/')) folders.clear();
    const std::vector<std::string_view> parts = Split(text, "/");
    names.insert(names.end(), parts.rbegin(), parts.rend());
  };
  const auto here = [&] { return folders.empty() ? root : folders.back().get(); };
  push(path);
  for (int links = 0; !names.empty();) {
    const std::string name = std::move(names.back());
    names.pop_back();
    if (name == ".." && !folders.empty()) folders.pop_back();
    if (name == ".." || name == ".") continue;
    char link[PATH_MAX];
    const bool follows = !names.empty() || !(flags & O_NOFOLLOW);
    const ssize_t size = follows ? readlinkat(here(), name.c_str(), link, sizeof link) : -1;
    links += size > 0;
    if (links > kMostLinks || folders.size() > kDeepest) return errno = ELOOP, UniqueFd();
    if (size > 0) {
      push({link, static_cast<size_t>(size)});
      continue;
    }
    const int how = names.empty() ? flags : O_PATH | O_DIRECTORY;
    UniqueFd next(openat(here(), name.c_str(), how | O_NOFOLLOW | O_CLOEXEC));
    if (!next.valid() || names.empty()) return next;
    folders.push_back(std::move(next));
  }
  return UniqueFd(openat(here(), ".", flags | O_CLOEXEC));
}

}  // namespace isoprof
