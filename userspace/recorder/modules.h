// Opens the binaries that targets map, each once, and resolves addresses in them.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compat/process.h"
#include "model/mapping.h"
#include "recorder/loaded_module.h"
#include "recorder/symbolizer.h"
#include "recorder/tables.h"

namespace isoprof {

class Modules {
 public:
  Modules(Tables& tables, Symbolizer& symbolizer) : tables_(tables), symbolizer_(symbolizer) {}

  // Null for anonymous memory.
  std::shared_ptr<LoadedModule> Open(uint32_t pid, const Mapping& mapping,
                                     const std::shared_ptr<const FileView>& files);

  const std::vector<std::unique_ptr<Runtime>>& runtimes() const { return runtimes_; }

  // `address` is in the module's own address space.
  CodeSite Site(const std::shared_ptr<LoadedModule>& module, uint64_t address);

  // Every site that was given out before is invalid after this.
  void ForgetSites();

 private:
  struct Entry {
    std::shared_ptr<LoadedModule> module;
    uint64_t last_use = 0;
  };

  template <typename OpenFunction>
  std::shared_ptr<LoadedModule> Find(const std::string& identity, const std::string& path,
                                     OpenFunction open);
  void OfferToRuntimes(LoadedModule& module, const File& file, const FileOpener& opener) const;
  void DropUnused();

  Tables& tables_;
  Symbolizer& symbolizer_;
  const std::vector<std::unique_ptr<Runtime>> runtimes_ = AllRuntimes();
  std::map<std::string, Entry> entries_;
  uint64_t uses_ = 0;
};

}  // namespace isoprof
