// The region is a section that is reserved whole and committed as it is used. Its name follows from
// its process, so a recorder of the same user and session can open it.
#include "compat/shared_memory.h"

#include <map>
#include <mutex>

#include "bpf/region.h"
#include "compat/windows/handover.h"
#include "compat/windows/win32.h"

namespace isoprof {
namespace {

// A recorder may still hold the section of an earlier process with the same id.
std::wstring SectionName(HANDLE process) {
  FILETIME created{}, ended, kernel, user;
  GetProcessTimes(process, &created, &ended, &kernel, &user);
  return Wide("Local\\" ISOPROF_REGION_NAME "-" + std::to_string(GetProcessId(process)) + "-" +
              std::to_string(created.dwLowDateTime));
}

bool CommitPages(const void* start, size_t size) {
  return VirtualAlloc(const_cast<void*>(start), size, MEM_COMMIT, PAGE_READWRITE) != nullptr;
}

// A VM may claim to have used pages that it never committed, and under wine a commit reaches only
// the view that made it. So a recorder outside commits a page when its access to it faults.
class ForeignViews {
 public:
  static ForeignViews& Get() {
    static auto* const views = new ForeignViews;
    return *views;
  }

  void Add(const char* start, size_t size) {
    const std::lock_guard lock(mutex_);
    sizes_[start] = size;
  }
  void Remove(const char* start) {
    const std::lock_guard lock(mutex_);
    sizes_.erase(start);
  }

 private:
  ForeignViews() { AddVectoredExceptionHandler(1, OnException); }

  bool Hold(const char* address) {
    const std::lock_guard lock(mutex_);
    auto view = sizes_.upper_bound(address);
    return view != sizes_.begin() && (--view, address < view->first + view->second);
  }

  static LONG WINAPI OnException(EXCEPTION_POINTERS* exception) {
    const EXCEPTION_RECORD& record = *exception->ExceptionRecord;
    const auto* address = reinterpret_cast<const char*>(record.ExceptionInformation[1]);
    const bool cured = record.ExceptionCode == EXCEPTION_ACCESS_VIOLATION &&
                       record.ExceptionInformation[0] != EXCEPTION_EXECUTE_FAULT &&
                       Get().Hold(address) && CommitPages(address, 1);
    return cured ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
  }

  std::mutex mutex_;
  std::map<const char*, size_t> sizes_;
};

struct SectionView {
  ~SectionView() {
    if (is_foreign) ForeignViews::Get().Remove(data);
    if (data) UnmapViewOfFile(data);
  }

  UniqueHandle section;
  char* data = nullptr;
  size_t size = 0;
  bool is_foreign = false;
};

class Section final : public SharedMemory {
 public:
  explicit Section(std::shared_ptr<const SectionView> view) : view_(std::move(view)) {}

  char* data() const override { return view_->data; }
  size_t size() const override { return view_->size; }
  bool Commit(const void* start, size_t size) override { return CommitPages(start, size); }
  Result<std::unique_ptr<SharedMemory>> Share() const override {
    return std::make_unique<Section>(view_);
  }
  void Disown() override {}
  // Its name is there for whoever looks.
  void Advertise() const override {}
  Status HandOver(const std::string& address) const override { return KnockAt(address); }

 private:
  const std::shared_ptr<const SectionView> view_;
};

Result<std::unique_ptr<SharedMemory>> MapSection(UniqueHandle section, bool is_foreign) {
  const auto view = std::make_shared<SectionView>();
  view->data = static_cast<char*>(MapViewOfFile(section.get(), FILE_MAP_WRITE, 0, 0, 0));
  if (const DWORD code = GetLastError(); !view->data)
    return WindowsError("cannot map the region", code);
  view->section = std::move(section);
  MEMORY_BASIC_INFORMATION range;
  while (VirtualQuery(view->data + view->size, &range, sizeof range) != 0 &&
         range.AllocationBase == view->data) {
    view->size += range.RegionSize;
  }
  view->is_foreign = is_foreign;
  if (is_foreign) ForeignViews::Get().Add(view->data, view->size);
  return std::make_unique<Section>(view);
}

}  // namespace

Result<std::unique_ptr<SharedMemory>> SharedMemory::Create(size_t size) {
  const auto create = [&](const wchar_t* name) {
    return CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE | SEC_RESERVE,
                              static_cast<DWORD>(uint64_t{size} >> 32), static_cast<DWORD>(size),
                              name);
  };
  const std::wstring name = SectionName(GetCurrentProcess());
  UniqueHandle section(create(name.c_str()));
  // Another copy of the library has the name, or a sandbox allows none. The process can still
  // record itself.
  if (GetLastError() == ERROR_ALREADY_EXISTS || !section.valid()) {
    const HANDLE unnamed = create(nullptr);
    if (const DWORD code = GetLastError(); !unnamed)
      return WindowsError("cannot make the region", code);
    section = UniqueHandle(unnamed);
  }
  return MapSection(std::move(section), false);
}

Result<std::unique_ptr<SharedMemory>> FindSharedMemory(uint32_t pid) {
  const UniqueHandle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
  if (!process.valid()) return nullptr;
  const std::wstring name = SectionName(process.get());
  UniqueHandle section(OpenFileMappingW(FILE_MAP_WRITE, FALSE, name.c_str()));
  const DWORD code = GetLastError();
  if (section.valid()) return MapSection(std::move(section), true);
  if (code == ERROR_FILE_NOT_FOUND) return nullptr;
  return WindowsError("cannot open the region", code);
}

}  // namespace isoprof
