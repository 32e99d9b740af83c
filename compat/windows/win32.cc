#include "compat/windows/win32.h"

#include <iterator>

#include "base/text.h"

namespace isoprof {

std::wstring Wide(std::string_view utf8) {
  std::wstring text(utf8.size(), L'\0');
  const int room = static_cast<int>(text.size());
  text.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), room, text.data(), room));
  return text;
}

std::string Narrow(std::wstring_view utf16) {
  std::string text(utf16.size() * 3, '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, utf16.data(), static_cast<int>(utf16.size()),
                                  text.data(), static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

std::wstring EnvironmentValue(const wchar_t* name) {
  constexpr DWORD kLongestValue = 32'768;
  std::wstring value(kLongestValue, L'\0');
  const DWORD length = GetEnvironmentVariableW(name, value.data(), kLongestValue);
  return value.substr(0, length < kLongestValue ? length : 0);
}

Error WindowsError(const std::string& what, DWORD code) {
  wchar_t text[512];
  const DWORD length = FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, code, 0, text, static_cast<DWORD>(std::size(text)), nullptr);
  std::string reason(Trim(Narrow({text, length})));
  if (reason.ends_with('.')) reason.pop_back();
  return Error{what + ": " + (reason.empty() ? "error " + std::to_string(code) : reason)};
}

}  // namespace isoprof
