#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/text.h"
#include "compat/child_process.h"

namespace isoprof {
namespace {

// An errno value, or 0 if the file can be run.
int ObstacleToRunning(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return errno;
  if (S_ISDIR(status.st_mode)) return EISDIR;
  if (!S_ISREG(status.st_mode)) return EACCES;
  return faccessat(AT_FDCWD, path.c_str(), X_OK, AT_EACCESS) == 0 ? 0 : errno;
}

bool IsFile(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::optional<CommandFailure> CheckProgram(const std::string& path) {
  const int code = ObstacleToRunning(path);
  if (code == 0) return std::nullopt;
  const std::string what = "cannot run " + Printable(path);
  if (code == EACCES && IsFile(path)) {
    return CommandFailure{Error{what + ": it is not executable. Try chmod +x"},
                          CommandFailure::kNotExecutable};
  }
  return CommandFailure{SystemError(what, code), code == ENOENT ? CommandFailure::kNotFound
                                                                : CommandFailure::kNotExecutable};
}

}  // namespace

std::optional<CommandFailure> FindProgram(const std::string& name, std::string& path) {
  if (name.find('/') != std::string::npos) {
    path = name;
    return CheckProgram(path);
  }
  const char* variable = std::getenv("PATH");
  const std::string folders = variable ? variable : "/usr/bin:/bin";
  std::optional<CommandFailure> first_refusal;
  for (size_t at = 0; at <= folders.size();) {
    const size_t end = std::min(folders.find(':', at), folders.size());
    path = (end == at ? "." : folders.substr(at, end - at)) + "/" + name;
    at = end + 1;
    if (!IsFile(path)) continue;
    std::optional<CommandFailure> refusal = CheckProgram(path);
    if (!refusal) return std::nullopt;
    if (!first_refusal) first_refusal = std::move(refusal);
  }
  if (first_refusal) return first_refusal;

  std::string message = "cannot run '" + Printable(name) + "': command not found";
  if (IsFile(name)) {
    message += ". For the file in this folder, write ./" + Printable(name);
  } else if (name.find(' ') != std::string::npos) {
    message += ". Give each argument as a word of its own, or use sh -c '...'";
  } else if (std::getenv("SUDO_UID")) {
    message += ". sudo has a PATH of its own, so give the program's whole path";
  }
  return CommandFailure{Error{std::move(message)}, CommandFailure::kNotFound};
}

}  // namespace isoprof
