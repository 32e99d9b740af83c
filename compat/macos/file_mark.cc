#include "compat/file_mark.h"

#include <sys/types.h>

#include <algorithm>
#include <cstdint>

// From <sys/xattr.h>, which cross compilers lack.
extern "C" ssize_t getxattr(const char* path, const char* name, void* value, size_t size,
                            uint32_t position, int options);
extern "C" int setxattr(const char* path, const char* name, const void* value, size_t size,
                        uint32_t position, int options);

namespace isoprof {

constexpr char kMarkAttribute[] = "user.isoprof";
constexpr int kNoFollow = 1;

void MarkFile(const std::string& path, const std::string& mark) {
  setxattr(path.c_str(), kMarkAttribute, mark.data(), mark.size(), 0, kNoFollow);
}

std::string MarkOfFile(const std::string& path) {
  char mark[512];
  return {mark, static_cast<size_t>(std::max<ssize_t>(
                    getxattr(path.c_str(), kMarkAttribute, mark, sizeof mark, 0, kNoFollow), 0))};
}

}  // namespace isoprof
