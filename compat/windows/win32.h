// What the Windows versions share: the system's header, an owner of handles, text and errors.
#pragma once

#include <windows.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace isoprof {

class UniqueHandle {
 public:
  // Calls differ in which of the two they return for a failure.
  explicit UniqueHandle(HANDLE handle = nullptr)
      : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  UniqueHandle(UniqueHandle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  UniqueHandle& operator=(UniqueHandle other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~UniqueHandle() {
    if (valid()) CloseHandle(handle_);
  }

  bool valid() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }
  // Does not wait. A process or thread is signaled once it has ended.
  bool IsSignaled() const { return WaitForSingleObject(handle_, 0) == WAIT_OBJECT_0; }

 private:
  HANDLE handle_;
};

std::wstring Wide(std::string_view utf8);
std::string Narrow(std::wstring_view utf16);
// Empty if it is unset.
std::wstring EnvironmentValue(const wchar_t* name);

// "WHAT: TEXT OF CODE". Take the code before building `what`, which may change it.
Error WindowsError(const std::string& what, DWORD code);

// A function that not every Windows or SDK has, from a DLL that is loaded already; or null.
template <typename Function>
Function* SystemFunction(const wchar_t* library, const char* name) {
  const HMODULE module = GetModuleHandleW(library);
  return reinterpret_cast<Function*>(
      reinterpret_cast<void (*)()>(module ? GetProcAddress(module, name) : nullptr));
}

inline bool IsWine() { return SystemFunction<void()>(L"ntdll.dll", "wine_get_version") != nullptr; }

constexpr int64_t NanosecondsOf(FILETIME time) {
  return static_cast<int64_t>((uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime) * 100);
}
// For a reading of QueryPerformanceCounter.
int64_t MonotonicTimeOf(int64_t counter);

}  // namespace isoprof
