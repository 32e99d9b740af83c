#include "cli/commands.h"

#include <cerrno>
#include <cstdio>

#include "cli/messages.h"
#include "compat/terminal.h"

namespace isoprof {

int PrintResult(std::string_view text) {
  if (WriteText(stdout, text)) return 0;
  const int code = errno;
  return code == EPIPE ? 0 : Fail(SystemError("cannot write to stdout", code), kExitFailure);
}

}  // namespace isoprof
