// All that the recorder asks the machine about its targets. Tests replace it, to replay a backend's
// events with no kernel.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compat/process.h"
#include "compat/shared_memory.h"
#include "symbols/binary.h"

namespace isoprof {

// A process as it was between two moments.
struct ProcessState {
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  std::string name;
  std::vector<std::pair<uint32_t, std::string>> threads;  // none if it has gone
  std::vector<Mapping> mappings;                          // by address
  std::string trouble;                                    // why there are none
};

class System {
 public:
  virtual ~System() = default;

  // These are quick. See compat/process.h.
  virtual std::string ThreadName(uint32_t pid, uint32_t tid) const;
  virtual std::optional<uint32_t> LocalIdOf(uint32_t id) const;
  virtual int64_t ClockOffsetOf(uint32_t pid) const;
  virtual uint64_t ResidentAnonymousBytes(uint32_t pid) const;
  virtual bool HasEnded(uint32_t pid) const;

  // These can block for good, so only errands call them.
  virtual Result<std::vector<uint32_t>> ListThreads(uint32_t pid) const;
  virtual Result<std::vector<Mapping>> ListMappings(uint32_t pid) const;
  virtual std::shared_ptr<const FileView> FilesOf(uint32_t pid,
                                                  std::shared_ptr<const FileView> likely) const;
  virtual Result<std::unique_ptr<SharedMemory>> FindRegion(uint32_t pid) const;
  virtual Result<std::unique_ptr<Binary>> Parse(std::shared_ptr<const File> file,
                                                const std::string& path, FileOpener opener) const;
  ProcessState Inspect(uint32_t pid, bool with_threads) const;
};

}  // namespace isoprof
