// What the system tells of a process that is being recorded: its threads, its code, and its files.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "compat/file.h"
#include "model/finding.h"
#include "model/mapping.h"

namespace isoprof {

// With one, the functions here would tell of another process than the one named, or of none.
std::optional<Finding> ObstacleToSeeingProcesses();

Result<std::vector<uint32_t>> ListThreads(uint32_t pid);
// Empty if unknown. A process has the name of the thread whose tid is its pid.
std::string ThreadName(uint32_t pid, uint32_t tid);
// The id that a process or thread has in its own pid namespace. Nothing if it has gone.
std::optional<uint32_t> LocalIdOf(uint32_t id);
// What the process's monotonic clock is ahead of ours: 0 unless it has another time namespace.
int64_t ClockOffsetOf(uint32_t pid);
// 0 if the process has gone, and on the systems that have no recordings of page faults.
uint64_t ResidentAnonymousBytes(uint32_t pid);
// Its executable memory. Code that it has moved onto huge pages is listed as its file's.
Result<std::vector<Mapping>> ListMappings(uint32_t pid);

// The image that the kernel maps as kVdsoPath; empty if none.
std::string VdsoImage();

std::string OwnProgramPath();
// How many files this process may have open.
size_t DescriptorLimit();
// Under a limit on address space, keeps the allocator from reserving more of it for each thread.
// It is a setting of the whole process, and so not for the library.
void FitAllocatorToLimits();
// Another such setting, for a run of days: large blocks go back to the system when they are freed.
void KeepHeapSmall();
// Such a run calls this now and then, or its heap would stay as large as it has ever been.
void ReturnFreeMemory();

struct MappedFile {
  File file;
  std::string identity;  // equal for two openings of one file that has not changed
  // When its bytes were last written, as far as it admits, and when anything about it last changed.
  // Both are on the monotonic clock, coarse, and INT64_MIN where the system does not say.
  int64_t written_ns = INT64_MIN;
  int64_t changed_ns = INT64_MIN;
  bool is_deleted = false;
};

// The file system as a process sees it, with the rights of its user. It can be shared between
// processes and threads, and still works when the process has gone.
class FileView {
 public:
  // Returns `likely` if the process has that view, or has gone. Never null.
  static std::shared_ptr<const FileView> Of(uint32_t pid, std::shared_ptr<const FileView> likely);
  virtual ~FileView() = default;

  // `path` is absolute.
  virtual Result<File> Open(const std::string& path) const = 0;
  // The very file that is mapped, even if it was deleted; never another of the same name.
  virtual Result<MappedFile> OpenMapped(uint32_t pid, const Mapping& mapping) const = 0;
  // Whether a file from OpenMapped() still has that identity.
  virtual bool IsUnchanged(const File& /*file*/, const std::string& /*identity*/) const {
    return true;
  }
  virtual bool IsStillMapped(uint32_t /*pid*/, const Mapping& /*mapping*/) const { return true; }
  // For a library that has no file, but that the system maps into every process alike: memory from
  // the start of `mapping` on. Null for any other.
  virtual std::shared_ptr<const ByteSource> SystemLibrary(const Mapping& /*mapping*/) const {
    return nullptr;
  }

  // The rest serves for the files in which runtimes describe themselves, as they do on Linux alone.

  virtual bool has_logs() const { return false; }
  // Only a file that is no link, is the user's own or root's, and was written since that time.
  virtual Result<File> OpenLog(const std::string& path, int64_t /*since_unix_ns*/) const {
    return Error{"this system has no logs such as " + path};
  }
  // Only a file that has not changed since that time.
  virtual Result<File> OpenOlder(const std::string& path, int64_t /*than_unix_ns*/) const {
    return Error{"this system does not tell the age of " + path};
  }
  // Whether anything has that path, even a link that leads nowhere.
  virtual bool Has(const std::string& /*path*/) const { return false; }
  virtual std::vector<std::string> List(const std::string& /*folder*/) const { return {}; }
  // Only what OpenLog() would open.
  virtual void Remove(const std::string& /*path*/) const {}
  // As the process sees it. Empty if it has gone.
  virtual std::string WorkingFolderOf(uint32_t /*pid*/) const { return {}; }
  // The process's memory, by address. After an exec or an exit, nothing more can be read from it.
  virtual Result<std::shared_ptr<const ByteSource>> OpenMemory(uint32_t /*pid*/) const {
    return Error{"this system does not show another process's memory"};
  }
  // In Unix time, to a hundredth of a second. A process that has gone was a brief one.
  virtual int64_t StartTimeOf(uint32_t /*pid*/) const { return 0; }
};

}  // namespace isoprof
