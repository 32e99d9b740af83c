// The labels for a store that makes a series of each set of them, as Pyroscope does. They leave out
// all that tells one run of a service from the next, such as pids and the numbers of workers.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace isoprof {

class FleetLabels {
 public:
  static constexpr std::string_view kKeys[] = {"service", "container", "isolate"};
  // Past so many values of one key, the rest are "other".
  static constexpr size_t kMostValues = 200;
  using Values = std::array<std::string, std::size(kKeys)>;  // some may be empty

  explicit FleetLabels(const ProfileTables& tables) : tables_(tables) {}

  // Equal for the samples that have the same values.
  uint32_t NumberOf(const Sample& sample);
  const Values& ValuesOf(uint32_t number) const { return *values_[number]; }

 private:
  const ProfileTables& tables_;
  std::map<std::pair<StringId, IsolateId>, uint32_t> by_owner_;
  std::map<Values, uint32_t> numbers_;
  std::vector<const Values*> values_;
  std::array<std::set<std::string>, std::size(kKeys)> seen_;
};

}  // namespace isoprof
