#include "in_target/interrupter/go_handlers.h"

#include <dlfcn.h>

namespace isoprof {

bool IsHandlerOfGoWithC(const struct sigaction& action) {
  if (!(action.sa_flags & SA_ONSTACK)) return false;
  Dl_info handler{}, bridge{};
  if (!dladdr(reinterpret_cast<void*>(action.sa_sigaction), &handler)) return false;
  // The loader knows a library by its path, and the program by none.
  void* library = dlopen(handler.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  const void* symbol = dlsym(library ? library : RTLD_DEFAULT, "crosscall2");
  const bool has_bridge =
      symbol && dladdr(symbol, &bridge) && bridge.dli_fbase == handler.dli_fbase;
  if (library) dlclose(library);
  return has_bridge;
}

}  // namespace isoprof
