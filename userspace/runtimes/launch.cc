#include "runtimes/launch.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <thread>

#include "base/text.h"
#include "base/units.h"
#include "compat/clock.h"
#include "compat/file.h"

namespace isoprof {

Launch::~Launch() {
  if (folder_.empty()) return;
  (void)WithFileRightsOf(options_.user, [&] {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
    return Status();
  });
}

std::string Launch::Variable(const std::string& name) const {
  const auto set = options_.environment.find(name);
  if (set != options_.environment.end()) return set->second;
  const char* inherited = std::getenv(name.c_str());
  return inherited ? inherited : "";
}

bool Launch::Mentions(const std::string& variable, std::string_view text) const {
  const auto has_text = [&](const std::string& word) {
    return word.find(text) != std::string::npos;
  };
  return has_text(Variable(variable)) ||
         std::any_of(options_.arguments.begin(), options_.arguments.end(), has_text);
}

const std::string& Launch::Folder() {
  if (!folder_.empty()) return folder_;
  (void)WithFileRightsOf(options_.user, [&] {
    std::error_code failure;
    const auto path = std::filesystem::temp_directory_path(failure) /
                      ("isoprof-" + std::to_string(std::random_device()()));
    // Runtimes split their options at these.
    if (failure || !path.is_absolute() ||
        path.string().find_first_of(" ,\"'\\") != std::string::npos)
      return Status();
    // Node aborts if it cannot write its trace.
    constexpr uintmax_t kLeastRoom = 16 << 20;
    if (std::filesystem::space(path.parent_path(), failure).available < kLeastRoom) return Status();
    if (!std::filesystem::create_directory(path, failure)) return Status();
    std::filesystem::permissions(path, std::filesystem::perms::owner_all, failure);
    folder_ = path.string();
    return Status();
  });
  return folder_;
}

std::string Launch::AddFile(const std::string& name, std::string_view text) {
  const std::string path = Folder() + "/" + name;
  const auto write = [&]() -> Status {
    ISOPROF_ASSIGN(File file, File::CreateNew(path));
    return file.Write(text);
  };
  return !folder_.empty() && WithFileRightsOf(options_.user, write).ok() ? path : "";
}

bool Launch::CanWriteWorkingFolder() const {
  const std::string path = ".isoprof-" + std::to_string(std::random_device()());
  return WithFileRightsOf(options_.user,
                          [&]() -> Status {
                            ISOPROF_TRY(File::CreateNew(path));
                            return RemoveFile(path);
                          })
      .ok();
}

std::string Launch::FindRuntime(const std::string& name) const {
  if (BaseName(options_.program) == name) return options_.program;
  std::string path;
  (void)WithFileRightsOf(options_.user, [&] {
    if (FindProgram(name, path)) path.clear();
    return Status();
  });
  return path;
}

bool Launch::Accepts(const std::vector<std::string>& command,
                     const std::map<std::string, std::string>& environment,
                     const std::string& pattern) const {
  constexpr int64_t kPatience = 5 * kSecond;
  LaunchOptions trial{"/bin/sh",
                      {"sh", "-c",
                       "exec </dev/null >/dev/null 2>&1; said=$(\"$@\") && case $said in " +
                           pattern + ") ;; *) exit 1 ;; esac",
                       "sh"},
                      environment,
                      options_.user};
  trial.arguments.insert(trial.arguments.end(), command.begin(), command.end());
  const auto child = ChildProcess::LaunchHeld(trial, inheritance_);
  if (!child.ok() || (*child)->Release()) return false;
  for (const int64_t start_ns = MonotonicNow(); MonotonicNow() - start_ns < kPatience;) {
    if (const std::optional<ChildExit> exit = (*child)->Exit()) return exit->code == 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  (*child)->Forward({SIGTERM});
  return false;
}

}  // namespace isoprof
