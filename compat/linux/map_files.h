// Finds a mapping's entry in /proc/PID/map_files, which is named by its present range. A loader
// first maps a file's whole extent and then cuts that up, so the range may have changed. Any thread
// may call.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "model/mapping.h"

namespace isoprof {

class MapFiles {
 public:
  // As a path from /proc/PID. It leads nowhere if the mapping has gone.
  std::string EntryOf(uint32_t pid, const Mapping& mapping);

 private:
  struct Listing {
    uint32_t pid = 0;
    int64_t good_until_ns = 0;
    std::map<uint64_t, uint64_t> ends;  // by start
  };

  std::shared_ptr<const Listing> ListingOf(uint32_t pid);

  std::mutex mutex_;
  std::shared_ptr<const Listing> last_;
};

}  // namespace isoprof
