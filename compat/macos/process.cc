#include "compat/process.h"

#include <libproc.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/text.h"
#include "compat/macos/own_memory.h"
#include "compat/macos/shared_cache.h"
#include "compat/user.h"

namespace isoprof {
namespace {

template <typename Info>
bool AskProcess(uint32_t pid, int flavor, uint64_t argument, Info& info) {
  return proc_pidinfo(static_cast<int>(pid), flavor, argument, &info, sizeof info) == sizeof info;
}

// Thread ids have 64 bits, of which a tid is the lower half.
Result<std::vector<uint64_t>> ThreadIds(uint32_t pid) {
  constexpr int kListThreadIds =
      28;  // PROC_PIDLISTTHREADIDS, from a header that Apple keeps private
  constexpr size_t kRoomForNewThreads = 64;
  proc_taskinfo task{};
  AskProcess(pid, PROC_PIDTASKINFO, 0, task);
  std::vector<uint64_t> ids(task.pti_threadnum + kRoomForNewThreads);
  const int size = proc_pidinfo(static_cast<int>(pid), kListThreadIds, 0, ids.data(),
                                static_cast<int>(ids.size() * sizeof ids[0]));
  const int code = errno;
  if (size <= 0)
    return SystemError("cannot list the threads of process " + std::to_string(pid), code);
  ids.resize(size / sizeof ids[0]);
  return ids;
}

class CacheMemory final : public ByteSource {
 public:
  explicit CacheMemory(uint64_t start) : start_(start), size_(SharedCacheEnd(start) - start) {}

  Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override {
    if (offset >= size_) return 0;
    return ReadOwnMemory(into.data(), start_ + offset,
                         std::min<size_t>(into.size(), size_ - offset));
  }

 private:
  uint64_t start_;
  uint64_t size_;
};

// A target is this process or a command that it launched, so there is only one view.
class OwnView final : public FileView {
 public:
  Result<File> Open(const std::string& path) const override {
    if (!caller_.ok()) return caller_.error();
    Result<File> file = Error{};
    ISOPROF_TRY(WithFileRightsOf(*caller_, [&] {
      file = File::Open(path);
      return Status();
    }));
    return file;
  }

  Result<MappedFile> OpenMapped(uint32_t, const Mapping& mapping) const override {
    ISOPROF_ASSIGN(File file, Open(mapping.path));
    struct stat status {};
    if (fstat(static_cast<int>(file.handle()), &status) != 0 || status.st_ino != mapping.inode)
      return Error{Printable(mapping.path) + " was replaced after it was loaded"};
    std::string identity;
    for (const int64_t part : std::initializer_list<int64_t>{
             status.st_dev, static_cast<int64_t>(status.st_ino), status.st_size,
             status.st_mtimespec.tv_sec, status.st_mtimespec.tv_nsec}) {
      identity += std::to_string(part) + " ";
    }
    return MappedFile{std::move(file), std::move(identity)};
  }

  std::shared_ptr<const ByteSource> SystemLibrary(const Mapping& mapping) const override {
    if (SharedCacheEnd(mapping.start) == 0) return nullptr;
    return std::make_shared<CacheMemory>(mapping.start);
  }

 private:
  Result<std::optional<User>> caller_ = SudoCaller();
};

}  // namespace

Result<std::vector<uint32_t>> ListThreads(uint32_t pid) {
  ISOPROF_ASSIGN(const std::vector<uint64_t> ids, ThreadIds(pid));
  return std::vector<uint32_t>(ids.begin(), ids.end());
}

std::string ThreadName(uint32_t pid, uint32_t tid) {
  char process[2 * MAXCOMLEN + 1] = {};
  proc_name(static_cast<int>(pid), process, sizeof process);
  if (tid == pid) return process;
  const auto ids = ThreadIds(pid);
  for (size_t i = 0; ids.ok() && i < ids->size(); ++i) {
    proc_threadinfo thread{};
    if (static_cast<uint32_t>((*ids)[i]) == tid &&
        AskProcess(pid, PROC_PIDTHREADID64INFO, (*ids)[i], thread)) {
      return thread.pth_name[0] != '\0' ? thread.pth_name : process;
    }
  }
  return {};
}

// macOS has no namespaces, no vDSO, and no kernel frames to name.
std::optional<Finding> ObstacleToSeeingProcesses() { return std::nullopt; }
std::optional<uint32_t> LocalIdOf(uint32_t id) { return id; }
int64_t ClockOffsetOf(uint32_t) { return 0; }
uint64_t ResidentAnonymousBytes(uint32_t) { return 0; }
std::string VdsoImage() { return {}; }

// Only generated code: modules come from the target's own dyld, through ListOwnMappings().
Result<std::vector<Mapping>> ListMappings(uint32_t pid) {
  std::vector<Mapping> mappings;
  proc_regionwithpathinfo found{};
  for (uint64_t next = 0; AskProcess(pid, PROC_PIDREGIONPATHINFO, next, found);) {
    const proc_regioninfo& region = found.prp_prinfo;
    next = region.pri_address + region.pri_size;
    if ((region.pri_protection & VM_PROT_EXECUTE) && !(region.pri_flags & PROC_REGION_SUBMAP) &&
        found.prp_vip.vip_path[0] == '\0' && SharedCacheEnd(region.pri_address) == 0) {
      mappings.push_back({region.pri_address, next});
    }
  }
  return mappings;
}

std::shared_ptr<const FileView> FileView::Of(uint32_t, std::shared_ptr<const FileView> likely) {
  return likely ? std::move(likely) : std::make_shared<OwnView>();
}

}  // namespace isoprof
