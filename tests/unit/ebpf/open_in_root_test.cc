#include "compat/linux/open_in_root.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace isoprof {
namespace {

TEST(OpenInRoot, TheWalkGoesWhereTheKernelDoes) {
  namespace fs = std::filesystem;
  const fs::path outer = testing::TempDir() + "root" + std::to_string(getpid());
  const fs::path inner = outer / "root";
  fs::create_directories(inner / "a/b");
  for (const fs::path& file : {outer / "file", inner / "file", inner / "a/b/deep"})
    std::ofstream(file) << "text";
  for (const auto& [link, target] : {std::pair<const char*, fs::path>("a/absolute", "/a/b"),
                                     {"a/relative", "b/deep"},
                                     {"a/up", "../../../file"},
                                     {"a/out", outer / "file"},
                                     {"loop", "loop"}})
    fs::create_symlink(target, inner / link);
  const UniqueFd root(open(inner.c_str(), O_PATH | O_CLOEXEC));
  // The inode, or minus the error.
  const auto found = [&](const auto& way, const char* path, int flags) -> int64_t {
    const UniqueFd fd = way(root.get(), path, flags);
    struct stat status {};
    return fd.valid() && fstat(fd.get(), &status) == 0 ? static_cast<int64_t>(status.st_ino)
                                                       : -errno;
  };
  for (const char* path :
       {"/", "/a/b/", "a//./b/deep", "/../file", "/a/absolute", "/a/absolute/deep",
        "/a/absolute/../../file", "/a/relative", "/a/up", "/a/out", "/loop", "/file/x", "/none"}) {
    for (const int flags : {O_PATH, O_PATH | O_NOFOLLOW, O_RDONLY | O_DIRECTORY})
      EXPECT_EQ(found(WalkInRoot, path, flags), found(OpenInRoot, path, flags)) << path << flags;
  }
  EXPECT_EQ(found(WalkInRoot, "/a/up", O_PATH), found(WalkInRoot, "/file", O_PATH));
  EXPECT_EQ(found(WalkInRoot, "/a/out", O_PATH), -ENOENT);
  fs::remove_all(outer);
}

}  // namespace
}  // namespace isoprof
