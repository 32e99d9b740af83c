#include "compat/process.h"

#include <utility>

#include "base/text.h"
#include "compat/windows/processes.h"
// It needs windows.h first.
#include <psapi.h>

namespace isoprof {
namespace {

constexpr DWORD kLongestPath = 32'768;

std::optional<MEMORY_BASIC_INFORMATION> RangeAt(HANDLE process, uint64_t address) {
  MEMORY_BASIC_INFORMATION range;
  if (VirtualQueryEx(process, reinterpret_cast<void*>(address), &range, sizeof range) == 0)
    return std::nullopt;
  return range;
}

// \Device\HarddiskVolume3\a.dll becomes C:\a.dll.
std::wstring WithDriveLetter(const std::wstring& path) {
  if (path.starts_with(LR"(\??\)") && path.size() > 5 && path[5] == L':') return path.substr(4);
  const DWORD drives = GetLogicalDrives();
  for (wchar_t drive[] = L"A:"; drive[0] <= L'Z'; ++drive[0]) {
    wchar_t device[MAX_PATH];
    if (!(drives >> (drive[0] - L'A') & 1) || !QueryDosDeviceW(drive, device, MAX_PATH)) continue;
    const std::wstring prefix = std::wstring(device) + L'\\';
    if (path.starts_with(prefix)) return drive + path.substr(prefix.size() - 1);
  }
  return LR"(\\?\GLOBALROOT)" + path;
}

std::string ProgramName(HANDLE process) {
  std::wstring path(kLongestPath, L'\0');
  DWORD length = kLongestPath;
  if (!QueryFullProcessImageNameW(process, 0, path.data(), &length)) return {};
  return std::string(BaseName(Narrow({path.data(), length})));
}

// All processes see the same files, and a mapped image can be renamed but not replaced.
class WindowsFileView final : public FileView {
 public:
  Result<File> Open(const std::string& path) const override { return File::Open(path); }

  Result<MappedFile> OpenMapped(uint32_t, const Mapping& mapping) const override {
    ISOPROF_ASSIGN(File file, File::Open(mapping.path));
    BY_HANDLE_FILE_INFORMATION about{};
    GetFileInformationByHandle(reinterpret_cast<HANDLE>(file.handle()), &about);
    std::string identity = mapping.path;
    for (const DWORD part :
         {about.nFileIndexHigh, about.nFileIndexLow, about.nFileSizeLow,
          about.ftLastWriteTime.dwHighDateTime, about.ftLastWriteTime.dwLowDateTime}) {
      identity += ":" + std::to_string(part);
    }
    return MappedFile{std::move(file), std::move(identity)};
  }
};

}  // namespace

Result<UniqueHandle> OpenToRead(uint32_t pid) {
  UniqueHandle process(
      OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | SYNCHRONIZE, FALSE, pid));
  const DWORD code = GetLastError();
  if (process.valid()) return process;
  return WindowsError("cannot open it", code);
}

// The documented way, a Toolhelp snapshot, copies every thread of the system each time.
std::vector<uint32_t> ThreadsOf(HANDLE process) {
  static auto* const next_thread =
      SystemFunction<LONG NTAPI(HANDLE, HANDLE, ACCESS_MASK, ULONG, ULONG, HANDLE*)>(
          L"ntdll.dll", "NtGetNextThread");
  std::vector<uint32_t> tids;
  UniqueHandle thread;
  HANDLE next = nullptr;
  while (next_thread &&
         next_thread(process, thread.get(), THREAD_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, 0, 0,
                     &next) == 0) {
    thread = UniqueHandle(next);
    if (!thread.IsSignaled()) tids.push_back(GetThreadId(next));
  }
  return tids;
}

std::string NameOfThread(HANDLE process, HANDLE thread) {
  static auto* const describe =
      SystemFunction<HRESULT WINAPI(HANDLE, PWSTR*)>(L"kernelbase.dll", "GetThreadDescription");
  std::string name;
  if (wchar_t* text = nullptr; describe && SUCCEEDED(describe(thread, &text)) && text) {
    name = Narrow(text);
    LocalFree(text);
  }
  return name.empty() ? ProgramName(process) : name;
}

std::string ImagePathAt(HANDLE process, uint64_t address) {
  // wine keeps the size in bytes in 16 bits.
  std::wstring path(kLongestPath / 2, L'\0');
  path.resize(K32GetMappedFileNameW(process, reinterpret_cast<void*>(address), path.data(),
                                    static_cast<DWORD>(path.size())));
  return path.empty() ? "" : Narrow(WithDriveLetter(path));
}

std::optional<Mapping> ImageAt(HANDLE process, uint64_t address) {
  const auto first = RangeAt(process, address);
  if (!first || first->Type != MEM_IMAGE) return std::nullopt;
  const auto base = reinterpret_cast<uintptr_t>(first->AllocationBase);
  Mapping image{base, base, 0, ImagePathAt(process, base)};
  for (auto range = first; range && range->AllocationBase == first->AllocationBase;
       range = RangeAt(process, image.end)) {
    image.end = reinterpret_cast<uintptr_t>(range->BaseAddress) + range->RegionSize;
  }
  // It may have been unloaded meanwhile.
  return image.path.empty() ? std::nullopt : std::optional(image);
}

Result<std::vector<uint32_t>> ListThreads(uint32_t pid) {
  ISOPROF_ASSIGN(const UniqueHandle process, OpenToRead(pid));
  return ThreadsOf(process.get());
}

// Processes and threads draw their ids from one table, so no thread has its process's.
std::string ThreadName(uint32_t pid, uint32_t tid) {
  const Result<UniqueHandle> process = OpenToRead(pid);
  if (!process.ok()) return {};
  if (tid == pid) return ProgramName(process->get());
  const UniqueHandle thread(OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, tid));
  if (!thread.valid() || GetProcessIdOfThread(thread.get()) != pid) return {};
  return NameOfThread(process->get(), thread.get());
}

std::optional<Finding> ObstacleToSeeingProcesses() { return std::nullopt; }
std::optional<uint32_t> LocalIdOf(uint32_t id) { return id; }
int64_t ClockOffsetOf(uint32_t) { return 0; }
uint64_t ResidentAnonymousBytes(uint32_t) { return 0; }

// The loader's list is empty in a process that has yet to run, and holds no generated code.
Result<std::vector<Mapping>> ListMappings(uint32_t pid) {
  constexpr DWORD kExecutable =
      PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
  ISOPROF_ASSIGN(const UniqueHandle process, OpenToRead(pid));
  std::vector<Mapping> mappings;
  for (uint64_t at = 0; const auto range = RangeAt(process.get(), at);) {
    const uint64_t start = std::exchange(at, at + range->RegionSize);
    if (range->State == MEM_FREE) continue;
    if (range->Type != MEM_IMAGE) {
      if (range->State == MEM_COMMIT && (range->Protect & kExecutable))
        mappings.push_back({start, at});
    } else if (const std::optional<Mapping> image = ImageAt(process.get(), start)) {
      mappings.push_back(*image);
      at = image->end;
    }
  }
  return mappings;
}

std::string VdsoImage() { return {}; }
std::string OwnProgramPath() {
  std::wstring path(kLongestPath, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), kLongestPath));
  return Narrow(path);
}

size_t DescriptorLimit() { return size_t{1} << 24; }

void FitAllocatorToLimits() {}
void KeepHeapSmall() {}
void ReturnFreeMemory() {}

std::shared_ptr<const FileView> FileView::Of(uint32_t, std::shared_ptr<const FileView> likely) {
  if (likely) return likely;
  return std::make_shared<WindowsFileView>();
}

}  // namespace isoprof
