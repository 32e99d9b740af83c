// Opens the binaries that targets map, each once, and keeps those that are open within one budget
// of descriptors and bytes. Errands use it from any thread, and keep it alive.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "recorder/loaded_module.h"
#include "recorder/system.h"

namespace isoprof {

// A mapping, and how well its time is known.
struct MappingOfProcess {
  uint32_t pid = 0;
  Mapping mapping;          // it was made by its time_ns,
  int64_t earliest_ns = 0;  // and not before this
};

class Modules : public std::enable_shared_from_this<Modules> {
 public:
  Modules(std::shared_ptr<const System> system, size_t max_open)
      : system_(std::move(system)), max_open_(max_open) {}

  const std::vector<std::unique_ptr<Runtime>>& runtimes() const { return runtimes_; }
  // For a mapping that has a path. A file that cannot be read gives a module with trouble.
  std::shared_ptr<LoadedModule> Open(const MappingOfProcess& mapped,
                                     const std::shared_ptr<const FileView>& files);
  // Whether a file that looked like this has been opened, and was no runtime's. With `in`, it must
  // last have been opened in that view.
  bool IsPlain(const Mapping& mapping, const std::shared_ptr<const FileView>& in = nullptr);
  // Closes those that no process has mapped for a while: an open file keeps its file system from
  // being unmounted. It also frees the names of those that have long had no sample.
  void CloseIdle();

 private:
  using Reader = std::function<Result<OpenedBinary>()>;

  std::shared_ptr<LoadedModule> OpenIn(const MappingOfProcess& mapped,
                                       const std::shared_ptr<const FileView>& files);
  Result<OpenedBinary> Parse(MappedFile mapped, const std::string& path,
                             const std::shared_ptr<const FileView>& files) const;
  // `read` is called if the module is new, and `read_again` whenever it has been closed.
  std::shared_ptr<LoadedModule> Find(
      const std::string& identity, const std::string& path, const Reader& read, Reader read_again,
      std::function<bool()> is_still_mapped = [] { return true; });
  void CountAsOpen(std::shared_ptr<LoadedModule> module);

  const std::shared_ptr<const System> system_;
  const size_t max_open_;
  const std::vector<std::unique_ptr<Runtime>> runtimes_ = AllRuntimes();

  std::mutex mutex_;  // never held during a read
  std::unordered_map<std::string, std::weak_ptr<LoadedModule>> by_identity_;
  // By a hash of the mapping's file, the view in which that was last opened.
  std::unordered_map<uint64_t, std::weak_ptr<const FileView>> plain_;
  size_t sweep_at_ = 0;
  std::vector<std::shared_ptr<LoadedModule>> open_;
};

}  // namespace isoprof
