#include "compat/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace isoprof {

int TerminalColumns(std::FILE* stream) {
  const char* kind = std::getenv("TERM");
  if (!isatty(fileno(stream)) || (kind && std::string_view(kind) == "dumb")) return 0;
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool WriteText(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

std::vector<std::string> CommandLineWords(int argc, char** argv) {
  return {argv + (argc > 0), argv + argc};
}

}  // namespace isoprof
