#include "compat/terminal.h"

#include <io.h>

#include <cerrno>

#include "compat/windows/win32.h"
// It needs windows.h first.
#include <shellapi.h>

namespace isoprof {
namespace {

HANDLE HandleBehind(std::FILE* stream) {
  const int fd = _fileno(stream);
  return fd < 0 ? INVALID_HANDLE_VALUE : reinterpret_cast<HANDLE>(_get_osfhandle(fd));
}

}  // namespace

int TerminalColumns(std::FILE* stream) {
  const HANDLE console = HandleBehind(stream);
  DWORD mode = 0;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  const bool takes_escapes = GetConsoleMode(console, &mode) &&
                             SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) &&
                             GetConsoleScreenBufferInfo(console, &screen);
  return takes_escapes ? screen.srWindow.Right - screen.srWindow.Left + 1 : 0;
}

// Changing the console's code page instead would change what a recorded command prints.
bool WriteText(std::FILE* stream, std::string_view text) {
  const HANDLE handle = HandleBehind(stream);
  DWORD count = 0;
  bool written = false;
  if (DWORD mode = 0; GetConsoleMode(handle, &mode)) {
    const std::wstring wide = Wide(text);
    written = WriteConsoleW(handle, wide.data(), static_cast<DWORD>(wide.size()), &count, nullptr);
  } else {
    written = WriteFile(handle, text.data(), static_cast<DWORD>(text.size()), &count, nullptr);
  }
  if (written) return true;
  const DWORD code = GetLastError();
  errno = code == ERROR_NO_DATA || code == ERROR_BROKEN_PIPE ? EPIPE
          : code == ERROR_DISK_FULL                          ? ENOSPC
                                                             : EIO;
  return false;
}

// main's own arguments have lost all that the ANSI code page lacks.
std::vector<std::string> CommandLineWords(int, char**) {
  int count = 0;
  wchar_t** given = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> words;
  for (int i = 1; i < count; ++i) words.push_back(Narrow(given[i]));
  LocalFree(given);
  return words;
}

}  // namespace isoprof
