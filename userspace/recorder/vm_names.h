// Turns the numbers in a VM's region into the ids of a recording.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/flat_map.h"
#include "recorder/tables.h"
#include "runtimes/region/region_view.h"

namespace isoprof {

// `role` is what the VM wrote.
inline Role RoleOf(IsolateId isolate, uint64_t role) {
  if (isolate == 0) return Role::kNone;
  return role == static_cast<uint64_t>(Role::kHelper) ? Role::kHelper : Role::kMutator;
}

class VmNames {
 public:
  VmNames(const RegionView& region, Tables& tables, uint32_t pid)
      : region_(region), tables_(tables), pid_(pid) {}

  StringId Name(uint32_t name);
  // `name` is looked up in the region if it is empty.
  IsolateId Isolate(uint64_t handle, std::string_view name = {});
  LocationId InterpreterFrame(uint32_t name, uint32_t line);

  void Forget();

 private:
  const RegionView& region_;
  Tables& tables_;
  uint32_t pid_;
  FlatMap<StringId> names_;
  FlatMap<IsolateId> isolates_;
  FlatMap<LocationId> frames_;
};

}  // namespace isoprof
