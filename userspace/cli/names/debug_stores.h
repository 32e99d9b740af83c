// The places where a binary's debug file is looked up by its build id, after a recording.
#pragma once

#include <memory>
#include <string>

#include "base/result.h"

namespace isoprof {

class DebugStore {
 public:
  virtual ~DebugStore() = default;
  // The path of a file that claims this id, which is in lower-case hex. Empty if there is none.
  virtual Result<std::string> Find(const std::string& build_id) = 0;
};

// Any ELF file under the folder, whatever its name.
Result<std::unique_ptr<DebugStore>> OpenDebugFolder(const std::string& folder);

// The servers in DEBUGINFOD_URLS. Nothing else in isoprof loads libdebuginfod, or uses the network.
Result<std::unique_ptr<DebugStore>> OpenDebuginfod();

}  // namespace isoprof
