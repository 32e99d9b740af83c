#include <sys/resource.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "compat/process.h"

namespace isoprof {

size_t DescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

void FitAllocatorToLimits() {
#ifdef __GLIBC__
  // Each further arena reserves 64 MB.
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) mallopt(M_ARENA_MAX, 1);
#endif
}

void KeepHeapSmall() {
#ifdef __GLIBC__
  // Left to itself, glibc raises this threshold to the size of each block that is freed.
  mallopt(M_MMAP_THRESHOLD, 512 << 10);
#endif
}

void ReturnFreeMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace isoprof
