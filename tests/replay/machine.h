// A made-up machine for the recorder to ask: processes, their files and their regions. A file holds
// one function, which has the name of its content.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "in_target/timeline/vm_tables.h"
#include "recorder/system.h"

namespace isoprof {

class Machine final : public System, public std::enable_shared_from_this<Machine> {
 public:
  struct Process {
    std::map<uint32_t, std::string> threads;
    std::map<uint64_t, Mapping> mappings;  // by start
    std::shared_ptr<VmTables> vm;
    uint64_t isolate = 0;
    bool is_target = true;
  };
  struct Content {
    std::string function;
    uint64_t inode = 0;
    int64_t written_ns = INT64_MIN;
  };

  // Errands read these, so hold Lock() to touch them.
  std::map<uint32_t, Process> processes;
  std::map<std::string, Content> files;
  std::set<std::string> stuck;  // opening one of these paths blocks
  bool has_real_files = false;
  mutable int open_binaries = 0;
  mutable int most_open_binaries = 0;
  mutable int openings = 0;
  mutable int looks_at_files = 0;
  mutable size_t quick_lookups = 0;  // of rules, which only the draining thread makes

  std::unique_lock<std::mutex> Lock() const { return std::unique_lock(mutex_); }
  void Unstick();

  std::string ThreadName(uint32_t pid, uint32_t tid) const override;
  std::optional<uint32_t> LocalIdOf(uint32_t) const override { return std::nullopt; }
  int64_t ClockOffsetOf(uint32_t) const override { return 0; }
  Result<std::vector<uint32_t>> ListThreads(uint32_t pid) const override;
  Result<std::vector<Mapping>> ListMappings(uint32_t pid) const override;
  std::shared_ptr<const FileView> FilesOf(uint32_t pid,
                                          std::shared_ptr<const FileView> likely) const override;
  Result<std::unique_ptr<SharedMemory>> FindRegion(uint32_t pid) const override;
  Result<std::unique_ptr<Binary>> Parse(std::shared_ptr<const File> file, const std::string& path,
                                        FileOpener opener) const override;

 private:
  class Files;
  class MadeUpBinary;

  const Process& Find(uint32_t pid) const;

  mutable std::mutex mutex_;
  mutable std::condition_variable unstuck_;
};

}  // namespace isoprof
