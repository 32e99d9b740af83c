#include "compat/file.h"

#include <algorithm>
#include <atomic>

#include "base/text.h"
#include "compat/clock.h"
#include "compat/windows/win32.h"

namespace isoprof {
namespace {

// As on POSIX, a file can be read, renamed and removed while it is open.
constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr size_t kLargestTransfer = size_t{1} << 30;

// Past MAX_PATH, only a whole path with the prefix \\?\ is accepted.
std::wstring SystemPath(const std::string& path) {
  const std::wstring given = Wide(path);
  std::wstring whole(GetFullPathNameW(given.c_str(), 0, nullptr, nullptr), L'\0');
  whole.resize(
      GetFullPathNameW(given.c_str(), static_cast<DWORD>(whole.size()), whole.data(), nullptr));
  if (whole.size() < MAX_PATH || whole.starts_with(LR"(\\?\)")) return given;
  return whole.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + whole.substr(1) : LR"(\\?\)" + whole;
}

Error FileFailure(const char* action, const std::string& path) {
  const DWORD code = GetLastError();
  return WindowsError(std::string("cannot ") + action + " " + Printable(path), code);
}

Result<File> OpenRegular(const char* action, const std::string& path, DWORD access,
                         DWORD disposition, DWORD flags = 0) {
  const std::wstring name = SystemPath(path);
  const std::string what = std::string("cannot ") + action + " " + Printable(path);
  const HANDLE handle =
      CreateFileW(name.c_str(), access, kShareAll, nullptr, disposition, flags, nullptr);
  if (handle == INVALID_HANDLE_VALUE) {
    const DWORD code = GetLastError();
    const DWORD attributes = GetFileAttributesW(name.c_str());
    const bool is_folder =
        attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
    return is_folder ? Error{what + ": it is a folder"} : WindowsError(what, code);
  }
  File file(reinterpret_cast<intptr_t>(handle), path);
  if (GetFileType(handle) != FILE_TYPE_DISK) return Error{what + ": it is not a regular file"};
  return file;
}

OVERLAPPED AtOffset(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

}  // namespace

Result<File> File::Open(const std::string& path) {
  return OpenRegular("open", path, GENERIC_READ, OPEN_EXISTING);
}

Result<File> File::CreateNew(const std::string& path) {
  // Without the flag, a link to a missing file would be followed.
  return OpenRegular("create", path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                     FILE_FLAG_OPEN_REPARSE_POINT);
}

Result<File> File::CreateTemporary() {
  static std::atomic<uint32_t> made;
  wchar_t folder[MAX_PATH + 2] = {};
  GetTempPathW(MAX_PATH + 1, folder);
  const std::string path = Narrow(folder) + "isoprof-" + std::to_string(GetCurrentProcessId()) +
                           "-" + std::to_string(UnixNow()) + "-" + std::to_string(++made);
  return OpenRegular("create", path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                     FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
}

File::~File() {
  if (handle_ != -1) CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

Status File::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    // This offset means the end. A read moves the file's own position.
    OVERLAPPED place = AtOffset(UINT64_MAX);
    DWORD count = 0;
    if (!WriteFile(reinterpret_cast<HANDLE>(handle_), bytes.data(),
                   static_cast<DWORD>(std::min(bytes.size(), kLargestTransfer)), &count, &place)) {
      return FileFailure("write", path_);
    }
    bytes.remove_prefix(count);
  }
  return {};
}

Result<size_t> File::ReadAt(uint64_t offset, std::span<char> into) const {
  size_t filled = 0;
  while (filled < into.size()) {
    OVERLAPPED place = AtOffset(offset + filled);
    DWORD count = 0;
    if (!ReadFile(reinterpret_cast<HANDLE>(handle_), into.data() + filled,
                  static_cast<DWORD>(std::min(into.size() - filled, kLargestTransfer)), &count,
                  &place) &&
        GetLastError() != ERROR_HANDLE_EOF) {
      return FileFailure("read", path_);
    }
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

Result<uint64_t> File::Size() const {
  LARGE_INTEGER size;
  if (!GetFileSizeEx(reinterpret_cast<HANDLE>(handle_), &size)) return FileFailure("read", path_);
  return static_cast<uint64_t>(size.QuadPart);
}

Status RenameFile(const std::string& from, const std::string& to) {
  const std::wstring old_name = SystemPath(from);
  const std::wstring new_name = SystemPath(to);
  if (MoveFileExW(old_name.c_str(), new_name.c_str(), MOVEFILE_REPLACE_EXISTING)) return {};
  return FileFailure("write", to);
}

Status RemoveFile(const std::string& path) {
  const std::wstring name = SystemPath(path);
  if (DeleteFileW(name.c_str()) || GetLastError() == ERROR_FILE_NOT_FOUND ||
      GetLastError() == ERROR_PATH_NOT_FOUND) {
    return {};
  }
  return FileFailure("remove", path);
}

Status CheckReplaceable(const std::string& path) {
  if (GetFileAttributesW(SystemPath(path).c_str()) == INVALID_FILE_ATTRIBUTES) return {};
  ISOPROF_TRY(OpenRegular("write", path, GENERIC_WRITE | DELETE, OPEN_EXISTING));
  return {};
}

}  // namespace isoprof
