#include "compat/shared_library.h"

namespace isoprof {

Result<void*> LoadFunction(const char* library, const char*) {
  return Error{std::string("Windows cannot load ") + library};
}

}  // namespace isoprof
