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
  LocationId AddLocation(const Location& location, bool is_inlined_part = false);
  StackId AddStack(StackId caller, LocationId location);
  ThreadId AddThread(Thread thread);
  IsolateId AddIsolate(Isolate isolate);

  // gcc gives an inlined copy of a static function no signature. The copy is still the same
  // function, if every location has come here before any is added.
  void LearnSignatures(const Location& location);
  // Call it last.
  void LabelFunctions();

 private:
  using Index = std::unordered_map<std::string, uint32_t>;

  StringId NameOfAddress(const Location& location);

  ProfileTables& tables_;
  Index strings_;
  Index modules_;
  Index functions_;
  Index signatures_;  // by all else of a function; 0 if it has several
  Index locations_;
  Index threads_;
  Index isolates_;
  FlatMap<StackId> stacks_;
};

}  // namespace isoprof
