#include "compat/shared_memory.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <cerrno>

#include "bpf/region.h"
#include "compat/linux/memfd.h"
#include "compat/linux/proc.h"

namespace isoprof {
namespace {

Error Failure(const char* what) {
  const int code = errno;
  return SystemError(what, code);
}

class Memfd final : public SharedMemory {
 public:
  Memfd(UniqueFd fd, UniqueMap map, const struct stat& status)
      : fd_(std::move(fd)), map_(std::move(map)), size_(status.st_size), inode_(status.st_ino) {}

  char* data() const override { return map_.data(); }
  size_t size() const override { return size_; }
  bool Commit(const void*, size_t) override { return true; }

  void Disown() override {
    if (!HasDescriptor()) fd_.Release();
    fd_ = UniqueFd();
  }

  Result<std::unique_ptr<SharedMemory>> Share() const override {
    if (!HasDescriptor())
      return Error{"this program has closed the descriptor of isoprof's region"};
    return MapSealedMemory(UniqueFd(fcntl(fd_.get(), F_DUPFD_CLOEXEC, 0)));
  }

  // perf reports executable mappings to whoever records the process.
  void Advertise() const override {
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

Result<std::unique_ptr<SharedMemory>> MapSealedMemory(UniqueFd fd) {
  constexpr off_t kMaxSize = off_t{16} << 30;
  struct stat status {};
  if (fstat(fd.get(), &status) != 0) return Failure("cannot open the region");
  struct statfs system {};
  const int seals = fcntl(fd.get(), F_GET_SEALS);
  // Touching a hole in huge-page memory can fault, sealed or not.
  if (seals < 0 || !(seals & F_SEAL_SHRINK) || status.st_size > kMaxSize ||
      fstatfs(fd.get(), &system) != 0 || system.f_type != TMPFS_MAGIC) {
    return Error{"the region is not sealed shared memory of a sane size"};
  }
  UniqueMap map(fd.get(), 0, status.st_size, PROT_READ | PROT_WRITE);
  if (!map.valid()) return Failure("cannot map the region");
  // A core dump would fill every hole.
  madvise(map.data(), status.st_size, MADV_DONTDUMP);
  return std::make_unique<Memfd>(std::move(fd), std::move(map), status);
}

Result<std::unique_ptr<SharedMemory>> SharedMemory::Create(size_t size) {
  // Growing a file past this limit would kill the process.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
    return Error{"cannot make the region: it is a sparse file larger than `ulimit -f` allows"};
  }
  UniqueFd fd(memfd_create(ISOPROF_REGION_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!fd.valid() || ftruncate(fd.get(), static_cast<off_t>(size)) != 0 ||
      fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return Failure("cannot make the region");
  }
  return MapSealedMemory(std::move(fd));
}

Result<std::unique_ptr<SharedMemory>> FindSharedMemory(uint32_t pid) {
  constexpr std::string_view kLink = "/memfd:" ISOPROF_REGION_NAME " (deleted)";
  ISOPROF_ASSIGN(const std::vector<uint32_t> fds, NumberedEntries(ProcPath(pid, "fd")));
  for (const uint32_t fd : fds) {
    // Pinned first, so that the process cannot put another file there between the look and the
    // open.
    const UniqueFd pinned(
        open(ProcPath(pid, "fd/" + std::to_string(fd)).c_str(), O_PATH | O_CLOEXEC));
    const std::string path = "/proc/thread-self/fd/" + std::to_string(pinned.get());
    char link[kLink.size() + 1];
    const ssize_t length = readlink(path.c_str(), link, sizeof link);
    if (length > 0 && std::string_view(link, length) == kLink) {
      return MapSealedMemory(UniqueFd(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK)));
    }
  }
  return nullptr;
}

}  // namespace isoprof
