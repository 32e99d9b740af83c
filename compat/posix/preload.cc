#include "compat/preload.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "compat/file.h"
#include "compat/posix/loader.h"
#include "compat/process.h"

namespace isoprof {
namespace {

// The program itself, or the interpreter of a script.
std::string WhatRuns(std::string path) {
  constexpr int kMostInterpreters = 4;
  for (int i = 0; i < kMostInterpreters; ++i) {
    const Result<File> file = File::Open(path);
    std::string start(256, '\0');
    if (!file.ok() || !file->ReadAt(0, start).ok() || !start.starts_with("#!")) break;
    const auto words = Split(std::string_view(start.c_str()).substr(2), " \t\r\n");
    if (words.empty()) break;
    path = words.front();
  }
  return path;
}

bool GainsRights(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return false;
  return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
         (status.st_mode & S_ISGID && status.st_gid != getgid());
}

void Append(std::map<std::string, std::string>& environment, const char* name,
            const std::string& item) {
  const char* own = std::getenv(name);
  environment[name] = own && *own ? own + (":" + item) : item;
}

}  // namespace

Result<std::string> FindPreloadLibrary() {
  const std::string path =
      (std::filesystem::path(OwnProgramPath()).parent_path() / ISOPROF_PRELOAD_PATH)
          .lexically_normal();
  if (const auto file = File::Open(path); !file.ok())
    return Error{"the fallback's library is missing: " + file.error().message};
  if (path.find_first_of(FactsOfLoader().separators) != std::string::npos) {
    return Error{"cannot preload " + Printable(path) + ": the loader splits a path at any of '" +
                 FactsOfLoader().separators + "'; install isoprof elsewhere"};
  }
  return path;
}

Status AddPreload(const std::string& program, std::map<std::string, std::string>& environment) {
  const LoaderFacts loader = FactsOfLoader();
  const std::string path = WhatRuns(program);
  const std::string why = GainsRights(path) ? "is setuid or setgid" : WhyLoaderRefuses(path);
  if (!why.empty()) {
    return Error{"cannot record this command without BPF: " + Printable(path) + " " + why +
                 ", so the sampler cannot be preloaded into it. " + loader.remedy +
                 ", or link the program with libisoprof and set ISOPROF_OUTPUT"};
  }
  ISOPROF_ASSIGN(const std::string library, FindPreloadLibrary());
  Append(environment, loader.variable, loader.prefix + library);
  // A program built with AddressSanitizer would refuse to start behind any other library.
  Append(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
#ifdef __APPLE__
  // Objective-C aborts in the forked child of a process that has a second thread, as ours is.
  environment.try_emplace("OBJC_DISABLE_INITIALIZE_FORK_SAFETY", "YES");
#endif
  return {};
}

}  // namespace isoprof
