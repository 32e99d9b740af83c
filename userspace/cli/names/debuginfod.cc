#include <cerrno>
#include <cstdlib>

#include "base/text.h"
#include "cli/names/debug_stores.h"
#include "cli/shared/messages.h"
#include "compat/file.h"
#include "compat/shared_library.h"

namespace isoprof {
namespace {

class Debuginfod final : public DebugStore {
 public:
  ~Debuginfod() override {
    if (client_) end_(client_);
  }

  Status Load() {
    void* (*begin)() = nullptr;
    ISOPROF_TRY(Bind("debuginfod_begin", begin));
    ISOPROF_TRY(Bind("debuginfod_end", end_));
    ISOPROF_TRY(Bind("debuginfod_find_debuginfo", finders_[0]));
    ISOPROF_TRY(Bind("debuginfod_find_executable", finders_[1]));
    client_ = begin();
    return client_ ? Status() : Error{"--debuginfod: libdebuginfod cannot start"};
  }

  // A server offers a binary that has symbols and no DWARF only as an executable.
  Result<std::string> Find(const std::string& build_id) override {
    for (const Finder find : finders_) {
      char* path = nullptr;
      const int result = find(client_, build_id.c_str(), 0, &path);
      if (result == -EFBIG)
        Say("--debuginfod: a file of the build id " + build_id +
            " is over DEBUGINFOD_MAXSIZE, and is left out");
      if (result == -ENOENT || result == -EFBIG) continue;
      if (result < 0)
        return SystemError("--debuginfod: cannot ask the servers in DEBUGINFOD_URLS", -result);
      const std::unique_ptr<char, void (*)(void*)> owner(path, std::free);
      return File(result, path).path();
    }
    return std::string();
  }

 private:
  // With a size of 0, the id is in hex. It returns a descriptor, or a negative errno.
  using Finder = int (*)(void* client, const char* id, int size, char** path);

  template <typename Function>
  static Status Bind(const char* name, Function& function) {
    const Result<void*> found = LoadFunction("libdebuginfod.so.1", name);
    if (!found.ok())
      return Error{"--debuginfod: " + found.error().message + ". Install libdebuginfod1"};
    function = reinterpret_cast<Function>(*found);
    return {};
  }

  void* client_ = nullptr;
  void (*end_)(void*) = nullptr;
  Finder finders_[2] = {};
};

}  // namespace

Result<std::unique_ptr<DebugStore>> OpenDebuginfod() {
  const char* urls = std::getenv("DEBUGINFOD_URLS");
  if (!urls || Trim(urls).empty())
    return Error{"--debuginfod: no server is named. Put its URL in DEBUGINFOD_URLS"};
  auto store = std::make_unique<Debuginfod>();
  ISOPROF_TRY(store->Load());
  return store;
}

}  // namespace isoprof
