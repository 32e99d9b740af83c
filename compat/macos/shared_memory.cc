#include "compat/shared_memory.h"

#include <fcntl.h>
#include <libproc.h>

#include <cerrno>
#include <cstdlib>

#include "compat/posix/region_descriptor.h"

namespace isoprof {

// The kernel sets the size of POSIX shared memory once, and refuses to change it.
bool IsSealedMemory(int fd) {
  pshm_fdinfo info{};
  return proc_pidfdinfo(getpid(), fd, PROC_PIDFDPSHMINFO, &info, sizeof info) == sizeof info;
}

void AdvertiseAddress(const void*) {}

Result<std::unique_ptr<SharedMemory>> SharedMemory::Create(size_t size) {
  // A name would keep the memory until the next boot if this process crashed, so it goes at once.
  const std::string name = "/isoprof-" + std::to_string(arc4random());
  UniqueFd fd(shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600));
  if (fd.valid()) shm_unlink(name.c_str());
  if (!fd.valid() || ftruncate(fd.get(), static_cast<off_t>(size)) != 0) {
    const int code = errno;
    return SystemError("cannot make the region", code);
  }
  return MapRegion(std::move(fd));
}

Result<std::unique_ptr<SharedMemory>> FindSharedMemory(uint32_t) {
  return Error{
      "macOS gives no way into a running process's region; launch the program with `isoprof record "
      "-- COMMAND`"};
}

}  // namespace isoprof
