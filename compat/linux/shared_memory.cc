#include "compat/shared_memory.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <cerrno>

#include "bpf/advert.h"
#include "bpf/region.h"
#include "compat/linux/proc.h"
#include "compat/posix/region_descriptor.h"

namespace isoprof {

bool IsSealedMemory(int fd) {
  struct statfs system {};
  const int seals = fcntl(fd, F_GET_SEALS);
  // Touching a hole in huge-page memory can fault, sealed or not.
  return seals >= 0 && (seals & F_SEAL_SHRINK) && fstatfs(fd, &system) == 0 &&
         system.f_type == TMPFS_MAGIC;
}

void AdvertiseAddress(const void* region) {
  char own_name[ISOPROF_ADVERT_BYTES];
  char advert[ISOPROF_ADVERT_BYTES];
  isoprof_write_advert(advert, reinterpret_cast<uintptr_t>(region));
  if (prctl(PR_GET_NAME, own_name) == 0 && prctl(PR_SET_NAME, advert) == 0)
    prctl(PR_SET_NAME, own_name);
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
    const int code = errno;
    return SystemError("cannot make the region", code);
  }
  return MapRegion(std::move(fd));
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
      return MapRegion(UniqueFd(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK)));
    }
  }
  return nullptr;
}

}  // namespace isoprof
