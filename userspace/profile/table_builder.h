// Adds entries to a profile's tables, each distinct one once. Ids going in and out are the tables'.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/flat_map.h"
#include "model/records.h"
#include "profile/profile.h"

namespace isoprof {

class TableBuilder {
 public:
  // `tables` must be empty, and outlive the builder.
  explicit TableBuilder(ProfileTables& tables);

  // Each ignores the `id` of its argument.
  StringId AddString(std::string_view bytes);
  ModuleId AddModule(Module module);
  LocationId AddLocation(const Location& location);
  StackId AddStack(StackId caller, LocationId location);
  ThreadId AddThread(Thread thread);
  IsolateId AddIsolate(Isolate isolate);

 private:
  using Index = std::unordered_map<std::string, uint32_t>;

  StringId NameOfAddress(const Location& location);

  ProfileTables& tables_;
  Index strings_;
  Index modules_;
  Index functions_;
  Index locations_;
  Index threads_;
  Index isolates_;
  FlatMap<StackId> stacks_;
};

}  // namespace isoprof
