// Turns the numbers in a VM's region into the ids of a recording.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/flat_map.h"
#include "model/tables.h"
#include "runtimes/region/region_view.h"

namespace isoprof {

// `role` is what the VM wrote.
inline Role RoleOf(IsolateId isolate, uint64_t role) {
  if (isolate == 0) return Role::kNone;
  return role == static_cast<uint64_t>(Role::kHelper) ? Role::kHelper : Role::kMutator;
}

class RegionNames {
 public:
  RegionNames(const RegionView& region, Tables& tables, uint32_t pid)
      : region_(region), tables_(tables), pid_(pid) {}

  StringId Name(uint32_t name);
  // `name` is looked up in the region if it is empty.
  IsolateId Isolate(uint64_t handle, std::string_view name = {});
  LocationId InterpreterFrame(uint32_t name, uint32_t line);

 private:
  const RegionView& region_;
  Tables& tables_;
  uint32_t pid_;
  PerGeneration<FlatMap<StringId>> names_;
  PerGeneration<FlatMap<IsolateId>> isolates_;
  PerGeneration<FlatMap<LocationId>> frames_;
};

}  // namespace isoprof
