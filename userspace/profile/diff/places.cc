#include "profile/diff/places.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"

namespace isoprof {

std::string_view StemOf(std::string_view name) {
  return name.substr(0, name.find_first_of("-._0123456789", 1));
}

// Builds are versions of one module if they have its name or its stem, and no run has two of them.
// A run that has two uses both, and one that has neither may only lack a sample.
Places::Places(std::span<const MeasuredRun* const> runs) {
  struct Family {
    std::set<std::string_view> builds;
    size_t most_in_a_run = 0;
  };
  using Key = std::pair<std::string_view, bool>;  // and whether that is a stem
  std::map<Key, Family> families;
  for (const MeasuredRun* run : runs) {
    std::map<Key, std::set<std::string_view>> own;
    for (const RunFunction& function : run->functions) {
      if (function.kind != FrameKind::kNative) continue;
      paths_.try_emplace(function.build, function.module);
      const std::string_view name = ModuleName(function.module);
      own[{name, false}].insert(function.build);
      own[{StemOf(name), true}].insert(function.build);
    }
    for (const auto& [key, builds] : own) {
      Family& family = families[key];
      family.builds.insert(builds.begin(), builds.end());
      family.most_in_a_run = std::max(family.most_in_a_run, builds.size());
    }
  }
  for (const auto& [key, family] : families) {
    if (family.builds.size() > family.most_in_a_run && (!key.second || family.most_in_a_run == 1))
      rebuilt_.insert(family.builds.begin(), family.builds.end());
  }
}

MatchedFunction Places::Identify(const RunFunction& function) const {
  MatchedFunction identity{function};
  if (function.kind != FrameKind::kNative) {
    identity.place = function.kind == FrameKind::kKernel ? "[kernel]" : BaseName(function.file);
    return identity;
  }
  identity.place = ModuleName(function.module);
  const std::string_view file = BaseName(function.module);
  if (!function.name.starts_with(std::string(file) + "+0x")) return identity;
  if (rebuilt_.contains(function.build)) {
    return {{.name = "[no symbol]", .module = function.module, .kind = function.kind},
            identity.place,
            true};
  }
  // A copy of a build under another name has the same offsets.
  const std::string_view path = paths_.at(function.build);
  identity.name.replace(0, file.size(), BaseName(path));
  identity.place = ModuleName(path);
  return identity;
}

}  // namespace isoprof
