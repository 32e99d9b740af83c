#include "compat/file_mark.h"

#include <sys/xattr.h>

#include <algorithm>

namespace isoprof {

constexpr char kMarkAttribute[] = "user.isoprof";

void MarkFile(const std::string& path, const std::string& mark) {
  setxattr(path.c_str(), kMarkAttribute, mark.data(), mark.size(), 0, XATTR_NOFOLLOW);
}

std::string MarkOfFile(const std::string& path) {
  char mark[512];
  return {mark,
          static_cast<size_t>(std::max<ssize_t>(
              getxattr(path.c_str(), kMarkAttribute, mark, sizeof mark, 0, XATTR_NOFOLLOW), 0))};
}

}  // namespace isoprof
