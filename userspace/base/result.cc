#include "base/result.h"

#include <cerrno>
#include <system_error>

namespace isoprof {

Error SystemError(const std::string& what, int code) {
  return Error{what + ": " + std::generic_category().message(code) +
               (code == EMFILE ? "; raise `ulimit -n`" : "")};
}

}  // namespace isoprof
