// Owners of a descriptor and of a memory mapping.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <utility>

namespace isoprof {

class UniqueFd {
 public:
  explicit UniqueFd(int fd = -1) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.Release()) {}
  UniqueFd& operator=(UniqueFd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd() {
    if (valid()) close(fd_);
  }

  bool valid() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

// A shared mapping of a descriptor. If it is not valid(), errno says why.
class UniqueMap {
 public:
  UniqueMap() = default;
  UniqueMap(int fd, size_t offset, size_t size, int protection, int sharing = MAP_SHARED)
      : data_(mmap(nullptr, size, protection, sharing, fd, static_cast<off_t>(offset))),
        size_(size) {}
  UniqueMap(UniqueMap&& other) noexcept
      : data_(std::exchange(other.data_, MAP_FAILED)), size_(other.size_) {}
  UniqueMap& operator=(UniqueMap other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~UniqueMap() {
    if (valid()) munmap(data_, size_);
  }

  bool valid() const { return data_ != MAP_FAILED; }
  char* data() const { return static_cast<char*>(data_); }

 private:
  void* data_ = MAP_FAILED;
  size_t size_ = 0;
};

}  // namespace isoprof
