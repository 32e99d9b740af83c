// Built twice, to libraries that differ only in the name of NAME.
#include "../work.h"

FRAME void NAME(void) { SpinFor(0.3); }

__attribute__((visibility("default"))) void Run(void) {
  NAME();
  KEEP_FRAME();
}
