#include "compat/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/text.h"

namespace isoprof {
namespace {

Error Failure(const char* action, const std::string& path) {
  const int code = errno;
  return SystemError(std::string("cannot ") + action + " " + Printable(path), code);
}

Error NotRegular(const char* action, const std::string& path, mode_t mode) {
  return Error{std::string("cannot ") + action + " " + Printable(path) +
               (S_ISDIR(mode) ? ": it is a folder" : ": it is not a regular file")};
}

// A write there would raise SIGXFSZ, which ends the program that hosts the library.
bool IsAtSizeLimit(int fd) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return false;
  const off_t position = lseek(fd, 0, SEEK_CUR);
  return position >= 0 && static_cast<rlim_t>(position) >= limit.rlim_cur;
}

}  // namespace

Result<File> File::Open(const std::string& path) {
  File file(-1, path);
  file.handle_ = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  struct stat status {};
  if (file.handle_ < 0 || fstat(static_cast<int>(file.handle_), &status) != 0) {
    return Failure("open", path);
  }
  if (!S_ISREG(status.st_mode)) return NotRegular("read", path, status.st_mode);
  return file;
}

Result<File> File::CreateNew(const std::string& path) {
  // The path is copied first, so that running out of memory leaves no file and no descriptor.
  File file(-1, path);
  file.handle_ = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file.handle_ < 0) return Failure("create", path);
  return file;
}

Result<File> File::CreateTemporary() {
  const char* folder = std::getenv("TMPDIR");
  std::string path = std::string(folder && *folder ? folder : "/tmp") + "/isoprof-XXXXXX";
  const int fd = mkostemp(path.data(), O_CLOEXEC);
  if (fd < 0) return Failure("create", path);
  unlink(path.c_str());
  return File(fd, std::move(path));
}

File::~File() {
  if (handle_ >= 0) close(static_cast<int>(handle_));
}

Status File::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    if (IsAtSizeLimit(static_cast<int>(handle_)))
      return SystemError("cannot write " + Printable(path_), EFBIG);
    const ssize_t count = write(static_cast<int>(handle_), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return Failure("write", path_);
    if (count > 0) bytes.remove_prefix(count);
  }
  return {};
}

Result<size_t> File::ReadAt(uint64_t offset, std::span<char> into) const {
  size_t filled = 0;
  while (filled < into.size()) {
    const ssize_t count = pread(static_cast<int>(handle_), into.data() + filled,
                                into.size() - filled, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return Failure("read", path_);
    if (count > 0) filled += count;
  }
  return filled;
}

Result<uint64_t> File::Size() const {
  struct stat status {};
  if (fstat(static_cast<int>(handle_), &status) != 0) return Failure("read", path_);
  return static_cast<uint64_t>(status.st_size);
}

Status RenameFile(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) return Failure("write", to);
  return {};
}

Status RemoveFile(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) return Failure("remove", path);
  return {};
}

Status CheckReplaceable(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  if (!S_ISREG(status.st_mode)) return NotRegular("write", path, status.st_mode);
  // A rename would replace a file that its owner has made read-only.
  const int fd = open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return Failure("write", path);
  close(fd);
  return {};
}

}  // namespace isoprof
