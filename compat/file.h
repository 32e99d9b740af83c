// Files. Paths are UTF-8 on every system, and no child process inherits a file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "base/bytes.h"
#include "base/result.h"

namespace isoprof {

// Owns one open file. Errors name its path.
class File final : public ByteStore {
 public:
  // For reading at offsets, so it refuses all but regular files, and never blocks on a FIFO.
  static Result<File> Open(const std::string& path);
  // For writing and reading back. Fails if anything has that name, a symbolic link included.
  static Result<File> CreateNew(const std::string& path);
  // A file without a name, in the folder for temporary files.
  static Result<File> CreateTemporary();

  // Takes over a descriptor, or a HANDLE on Windows.
  File(intptr_t handle, std::string path) : handle_(handle), path_(std::move(path)) {}
  File(File&& other) noexcept
      : handle_(std::exchange(other.handle_, -1)), path_(std::move(other.path_)) {}
  File& operator=(File&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(path_, other.path_);
    return *this;
  }
  ~File() override;

  Status Write(std::string_view bytes) override;
  Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override;
  Result<uint64_t> Size() const;
  uint64_t Room() const override;

  intptr_t handle() const { return handle_; }
  const std::string& path() const { return path_; }

 private:
  intptr_t handle_;
  std::string path_;
};

// Replaces `to`, if it exists, in one step.
Status RenameFile(const std::string& from, const std::string& to);
// Succeeds if there is no such file.
Status RemoveFile(const std::string& path);
// Fails if `path` is a folder, or anything else that a new file must not replace.
Status CheckReplaceable(const std::string& path);

// Reads to the end, so it also serves for the files of /proc. Refuses more than `limit` bytes.
Result<std::string> ReadWholeFile(const std::string& path, size_t limit = size_t{256} << 20);

// A ScratchFactory.
Result<std::unique_ptr<ByteStore>> MakeScratchFile();

}  // namespace isoprof
