#include "cli/shared/messages.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <string>

#include "base/text.h"
#include "compat/terminal.h"

namespace isoprof {
namespace {

bool live_line_shown = false;

}  // namespace

void Say(std::string_view text) {
  ShowLiveLine("");
  std::string lines = "isoprof: ";
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find('\n', at), text.size());
    lines += Printable(text.substr(at, end - at)) + '\n';
    at = end + 1;
  }
  WriteText(stderr, lines);
}

int Fail(const Error& error, int exit_code) {
  Say(error.message);
  return error.is_misuse ? kExitMisuse : exit_code;
}

void ShowLiveLine(std::string_view text) {
  const int columns = TerminalColumns(stderr);
  if (columns == 0 || (text.empty() && !live_line_shown)) return;
  // The cursor goes back to the start, so that what the target prints overwrites this line.
  WriteText(stderr, "\r" + ValidUtf8(Printable(text).substr(0, columns - 1)) + "\x1b[K\r");
  live_line_shown = !text.empty();
}

int PrintResult(std::string_view text) {
  if (WriteText(stdout, text)) return 0;
  const int code = errno;
  return code == EPIPE ? 0 : Fail(SystemError("cannot write to stdout", code), kExitFailure);
}

}  // namespace isoprof
