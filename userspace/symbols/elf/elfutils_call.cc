#include "symbols/elf/elfutils_call.h"

#include <elfutils/libdw.h>

#include "base/fast_thread_local.h"
#include "compat/this_process.h"

namespace isoprof {

void PrepareThreadForElfutils() {
  static ISOPROF_FAST_THREAD_LOCAL bool is_prepared = false;
  if (is_prepared) return;
  // What this thread frees here is there for the loader a moment later.
  constexpr size_t kRoom = 16 << 10;
  void* volatile room = operator new(kRoom);
  operator delete(room);
  elf_errno();
  dwarf_errno();
  is_prepared = true;
}

}  // namespace isoprof
