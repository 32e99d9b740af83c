// A shared library that starts isoprof as it is loaded: before the preloaded sampler does.
#include <isoprof/isoprof.h>
#include <stdlib.h>

__attribute__((constructor)) static void Start(void) {
  if (isoprof_init(NULL) != ISOPROF_OK) abort();
}
