#include <sys/resource.h>

#include "compat/process.h"

namespace isoprof {

size_t DescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

}  // namespace isoprof
