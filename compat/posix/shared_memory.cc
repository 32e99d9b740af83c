#include "compat/shared_memory.h"

#include <fcntl.h>

#include <cerrno>

#include "base/units.h"
#include "compat/posix/region_descriptor.h"

namespace isoprof {
namespace {

class DescriptorMemory final : public SharedMemory {
 public:
  DescriptorMemory(UniqueFd fd, UniqueMap map, const struct stat& status)
      : fd_(std::move(fd)), map_(std::move(map)), size_(status.st_size), inode_(status.st_ino) {}

  char* data() const override { return map_.data(); }
  size_t size() const override { return size_; }
  bool Commit(const void*, size_t) override { return true; }

  void FaultIn([[maybe_unused]] const void* start, [[maybe_unused]] size_t size) override {
#ifdef MADV_POPULATE_WRITE
    const size_t offset = static_cast<const char*>(start) - data();
    const size_t into_page = offset % sysconf(_SC_PAGESIZE);
    madvise(data() + offset - into_page, size + into_page, MADV_POPULATE_WRITE);
#endif
  }

  void Disown() override {
    if (!HasDescriptor()) fd_.Release();
    fd_ = UniqueFd();
  }

  Result<std::unique_ptr<SharedMemory>> Share() const override {
    if (!HasDescriptor())
      return Error{"this program has closed the descriptor of isoprof's region"};
    return MapRegion(UniqueFd(fcntl(fd_.get(), F_DUPFD_CLOEXEC, 0)));
  }

  void Advertise() const override {
    AdvertiseAddress(data());
    // perf reports executable mappings to whoever records the process.
    const UniqueMap marker(fd_.get(), 0, 1, PROT_READ | PROT_EXEC);
  }

  Status HandOver(const std::string& address) const override {
    return SendDescriptor(address, fd_.get());
  }

 private:
  // A daemon closes every descriptor, and the number may be one of its own files by now.
  bool HasDescriptor() const {
    struct stat status {};
    return fstat(fd_.get(), &status) == 0 && status.st_ino == inode_ &&
           static_cast<size_t>(status.st_size) == size_;
  }

  UniqueFd fd_;
  UniqueMap map_;
  size_t size_;
  ino_t inode_;
};

}  // namespace

Result<std::unique_ptr<SharedMemory>> MapRegion(UniqueFd fd) {
  constexpr off_t kMaxSize = off_t{16} << 30;
  const auto failure = [](const char* what) {
    const int code = errno;
    return SystemError(what, code);
  };
  if (!fd.valid()) return failure("cannot open the region");
  // The size counts only once it can no longer change.
  struct stat status {};
  if (!IsSealedMemory(fd.get()) || fstat(fd.get(), &status) != 0 || status.st_size > kMaxSize)
    return Error{"the region is not sealed shared memory of a sane size"};
  UniqueMap map(fd.get(), 0, status.st_size, PROT_READ | PROT_WRITE);
  if (!map.valid() && errno == ENOMEM) {
    return Error{"there is no memory to map the region, which takes " + FormatSize(status.st_size) +
                 " of address space for each process; raise `ulimit -v`"};
  }
  if (!map.valid()) return failure("cannot map the region");
#ifdef MADV_DONTDUMP
  // A core dump would fill every hole.
  madvise(map.data(), status.st_size, MADV_DONTDUMP);
#endif
  return std::make_unique<DescriptorMemory>(std::move(fd), std::move(map), status);
}

}  // namespace isoprof
