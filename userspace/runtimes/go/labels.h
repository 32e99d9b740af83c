// Makes a user tag of a goroutine's pprof labels. The draining thread makes every call.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "runtimes/go/tick.h"
#include "runtimes/opened_memory.h"

namespace isoprof::go {

class Labels {
 public:
  // `constants` are the program's, at their addresses in the process.
  Labels(VmHost& host, FileSection constants) : host_(host), constants_(constants) {}

  // A constant that the program has never looked at is not resident, and has to be read late.
  const Errand* Awaits(const Tick& tick);
  // As in "route=/cart,user=7", with the keys in order. Empty if it has none.
  std::string TagOf(const Tick& tick) const;

 private:
  using Key = std::pair<uint64_t, uint64_t>;  // an address and a size

  VmHost& host_;
  const FileSection constants_;
  std::optional<OpenedMemory> memory_;
  std::map<Key, std::string> texts_;
  Key asked_;
  std::shared_ptr<Pending<std::string>> reading_;
};

}  // namespace isoprof::go
