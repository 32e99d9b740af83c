// Names the native addresses of a finished recording from debug files, which are found by build id.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/names/debug_stores.h"
#include "model/record_sink.h"
#include "profile/profile.h"
#include "symbols/binary.h"

namespace isoprof {

// Where to look for the names that a recording lacks.
struct DebugSources {
  std::vector<std::string> folders;
  bool debuginfod = false;
};

using DebugStores = std::vector<std::unique_ptr<DebugStore>>;
Result<DebugStores> OpenDebugStores(const DebugSources& sources);

// By build id and address.
using LaterNames = std::map<std::string, std::map<uint64_t, AddressName>, std::less<>>;

// For the addresses that lack a name or a line. It says what it has found, and what is missing.
Result<LaterNames> FindLaterNames(const ProfileTables& tables, const DebugStores& stores);

// The same records with those names.
Result<std::unique_ptr<RecordSource>> WithLaterNames(std::unique_ptr<RecordSource> source,
                                                     LaterNames names);

}  // namespace isoprof
