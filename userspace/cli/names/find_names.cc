#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "cli/names/later_names.h"
#include "cli/shared/messages.h"
#include "symbols/open/open_binary.h"

namespace isoprof {
namespace {

// It comes from the recording, and goes into a path and a URL.
bool IsBuildId(std::string_view text) {
  return text.size() >= 4 && text.size() <= 128 && text.size() % 2 == 0 &&
         text.find_first_not_of("0123456789abcdef") == text.npos;
}

Result<std::string> FindInAny(const DebugStores& stores, const std::string& build_id) {
  for (const auto& store : stores) {
    ISOPROF_ASSIGN(std::string path, store->Find(build_id));
    if (!path.empty()) return path;
  }
  return std::string();
}

// A debug file asks for the file that dwz has made it share as
// /usr/lib/debug/.build-id/ab/cd.debug.
FileOpener OpenerIn(const DebugStores& stores) {
  return [&stores](const std::string& path) -> Result<File> {
    const std::vector<std::string_view> parts = Split(path, "/.");
    const size_t count = parts.size();
    if (count < 4 || parts[count - 4] != "build-id") return File::Open(path);
    const std::string id = std::string(parts[count - 3]).append(parts[count - 2]);
    ISOPROF_ASSIGN(const std::string found, IsBuildId(id) ? FindInAny(stores, id) : std::string());
    return File::Open(found.empty() ? path : found);
  };
}

// Null if no store has its names.
Result<std::unique_ptr<Binary>> OpenDebugFile(const DebugStores& stores, const std::string& id) {
  ISOPROF_ASSIGN(const std::string path, FindInAny(stores, id));
  if (path.empty()) return nullptr;
  ISOPROF_ASSIGN(File file, File::Open(path));
  ISOPROF_ASSIGN(auto binary, OpenBinary(std::move(file), path, OpenerIn(stores)));
  if (binary->build_id() == id) return binary;
  return Error{Printable(path) + " does not have the build id " + id};
}

}  // namespace

Result<DebugStores> OpenDebugStores(const DebugSources& sources) {
  DebugStores stores;
  for (const std::string& folder : sources.folders) {
    ISOPROF_ASSIGN(stores.emplace_back(), OpenDebugFolder(folder));
  }
  if (sources.debuginfod) {
    ISOPROF_ASSIGN(stores.emplace_back(), OpenDebuginfod());
  }
  return stores;
}

Result<LaterNames> FindLaterNames(const ProfileTables& tables, const DebugStores& stores) {
  std::map<ModuleId, std::vector<const ProfileLocation*>> lacking;
  for (const ProfileLocation& location : tables.locations) {
    if (location.module != 0 && (!location.has_symbol || location.frames.front().line == 0))
      lacking[location.module].push_back(&location);
  }
  LaterNames names;
  for (const auto& [module, locations] : lacking) {
    const std::string name = Printable(BaseName(tables.strings[tables.modules[module].path]));
    const std::string& id = tables.strings[tables.modules[module].build_id];
    ShowLiveLine("isoprof: looking for the names of " + name);
    ISOPROF_ASSIGN(const auto binary, IsBuildId(id) ? OpenDebugFile(stores, id) : nullptr);
    size_t found = 0, unnamed = 0;
    for (const ProfileLocation* location : locations) {
      AddressName better = binary ? binary->Name(location->address) : AddressName();
      if (better.has_symbol && (!location->has_symbol || better.frames.front().line != 0)) {
        names[id][location->address] = std::move(better);
        ++found;
      } else {
        unnamed += !location->has_symbol;
      }
    }
    if (found != 0) {
      Say(fmt::format("{}: named {} of {} addresses", name, FormatCount(found),
                      FormatCount(found + unnamed)));
    } else if (unnamed != 0 && !name.starts_with('[')) {
      Say(name + ": no names, since " +
          (IsBuildId(id) ? "no file with symbols was found for the build id " + id
                         : "the recording has no build id for it"));
    }
  }
  return names;
}

}  // namespace isoprof
