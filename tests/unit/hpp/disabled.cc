// Is linked without the library, and unoptimized: any use of one of its symbols fails the build.
#define ISOPROF_DISABLE
#include "tests/unit/hpp/everything.h"

int main() {
  static bool ran = false;
  ::isoprof_init(nullptr);
  ::isoprof_shutdown();
  const int evaluated = UseEverything([](isoprof_isolate isolate) { ran = isolate == 0; });
  return ran && evaluated == 0 ? 0 : 1;
}
