// One binary that targets have mapped, shared by all of them.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "base/flat_map.h"
#include "recorder/tables.h"
#include "runtimes/runtime.h"
#include "symbols/binary.h"
#include "unwind/code_map.h"

namespace isoprof {

// The symbolizer's thread uses only `binary`.
struct LoadedModule {
  ModuleId Id(Tables& tables) {
    if (tables.Renew(id)) {
      tables.sink().OnModule(
          {id.id, tables.String(path), binary ? tables.String(binary->build_id()) : 0});
    }
    return id.id;
  }

  std::string path;
  std::unique_ptr<Binary> binary;  // null if the file could not be read
  std::string trouble;             // why not
  Runtime* runtime = nullptr;      // whose file it is
  CachedId id;
  FlatMap<CodeSite> sites;  // by address in the module
  std::deque<FrameRule> rules;
};

}  // namespace isoprof
