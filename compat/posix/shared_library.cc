#include "compat/shared_library.h"

#include <dlfcn.h>

namespace isoprof {

Result<void*> LoadFunction(const char* library, const char* name) {
  void* loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (void* function = loaded ? dlsym(loaded, name) : nullptr) return function;
  return Error{dlerror()};
}

}  // namespace isoprof
