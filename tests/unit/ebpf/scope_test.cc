#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "backends/ebpf/cgroups.h"
#include "backends/ebpf/globs.h"

namespace isoprof {
namespace {

TEST(Globs, MatchAsTheCLibrarysDo) {
  constexpr const char* kPieces[] = {"a",    "B",    "-",    "*",           "?",
                                     "[ab]", "[!a]", "[]a]", "[[:digit:]]", "\\*"};
  constexpr std::string_view kLetters = "abAB-]1*";
  std::minstd_rand random(1);
  int matches = 0;
  for (int round = 0; round < 1000; ++round) {
    std::vector<std::string> globs(1 + random() % 3);
    for (std::string& glob : globs) {
      for (size_t left = 1 + random() % 4; left > 0; --left)
        glob += kPieces[random() % std::size(kPieces)];
    }
    const Result<isoprof_globs> compiled = CompileGlobs(globs);
    ASSERT_TRUE(compiled.ok());
    for (int trial = 0; trial < 30; ++trial) {
      std::string name;
      for (size_t left = random() % 6; left > 0; --left)
        name += kLetters[random() % kLetters.size()];
      const bool expected = std::ranges::any_of(globs, [&](const std::string& glob) {
        return fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
      });
      matches += expected;
      ASSERT_EQ(MatchesGlobs(*compiled, name), expected) << testing::PrintToString(globs) << name;
    }
  }
  EXPECT_GT(matches, 1000);
}

TEST(Globs, AreCutAsNamesAreAndRefusedWhenTooMany) {
  const isoprof_globs globs = *CompileGlobs({"systemd-journald", "*.bin"});
  EXPECT_TRUE(MatchesGlobs(globs, "systemd-journal"));
  EXPECT_FALSE(MatchesGlobs(globs, "systemd-journa"));
  EXPECT_FALSE(MatchesGlobs(globs, "fifteen-letters"));
  EXPECT_TRUE(MatchesGlobs(*CompileGlobs({4, "fifteen-letters"}), "fifteen-letters"));
  EXPECT_FALSE(CompileGlobs({5, "fifteen-letters"}).ok());
}

TEST(CgroupPath, ReadsFromTheRootAndSaysWhenItIsTooDeep) {
  isoprof_cgroup_path path{};
  EXPECT_EQ(PathOfCgroup(path), "/");
  std::strcpy(path.names[0], "leaf");
  std::strcpy(path.names[1], "top");
  EXPECT_EQ(PathOfCgroup(path), "/top/leaf");
  for (auto& name : path.names) std::strcpy(name, "x");
  EXPECT_TRUE(PathOfCgroup(path).starts_with(".../x/"));
}

}  // namespace
}  // namespace isoprof
