#include "profile/diff/matching.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "profile/summary.h"

namespace isoprof {
namespace {

std::string_view BuildOf(const ProfileTables& tables, const Module& module) {
  return tables.strings[module.build_id != 0 ? module.build_id : module.path];
}

// By FunctionId.
std::vector<MatchedFunction> Identities(const ProfileTables& tables, const ProfileTables& other) {
  std::set<std::string_view> other_builds;
  for (const Module& module : other.modules) other_builds.insert(BuildOf(other, module));

  std::vector<MatchedFunction> identities = {{.name = "[no stack]"}};
  for (size_t id = 1; id < tables.functions.size(); ++id) {
    const ProfileFunction& function = tables.functions[id];
    const Module& module = tables.modules[function.module];
    const std::string& name = tables.strings[function.name];
    const std::string& path = tables.strings[module.path];
    MatchedFunction identity{.name = name, .kind = function.kind};
    if (function.kind == FrameKind::kKernel) {
      identity.place = "[kernel]";
    } else if (function.kind != FrameKind::kNative) {
      identity.place = BaseName(tables.strings[function.file]);
    } else {
      identity.place = ModuleName(path);
      if (name.starts_with(std::string(BaseName(path)) + "+0x") &&
          !other_builds.contains(BuildOf(tables, module))) {
        identity.name = "[no symbol]";
        identity.lumped = true;
      }
    }
    identities.push_back(std::move(identity));
  }
  return identities;
}

// A name that has one place on each side is one function, as when a program is kept as app.old.
void FollowMoves(std::vector<MatchedFunction>& before, const std::vector<MatchedFunction>& after) {
  using Places = std::map<std::string, std::set<std::string>>;
  const auto places_of = [](const std::vector<MatchedFunction>& functions) {
    Places places;
    for (const MatchedFunction& function : functions) {
      if (function.kind != FrameKind::kKernel) places[function.name].insert(function.place);
    }
    return places;
  };
  Places old_places = places_of(before);
  Places new_places = places_of(after);
  for (auto& [name, olds] : old_places) {
    std::erase_if(olds, [&news = new_places[name]](const auto& old) { return news.erase(old); });
  }
  for (MatchedFunction& function : before) {
    const std::set<std::string>& olds = old_places[function.name];
    const std::set<std::string>& news = new_places[function.name];
    if (olds.size() == 1 && news.size() == 1 && olds.contains(function.place)) {
      function.place = *news.begin();
    }
  }
}

}  // namespace

FunctionMatches MatchFunctions(const ProfileTables& before, const ProfileTables& after) {
  std::vector<MatchedFunction> olds = Identities(before, after);
  const std::vector<MatchedFunction> news = Identities(after, before);
  FollowMoves(olds, news);

  FunctionMatches matches;
  std::map<std::pair<std::string_view, std::string_view>, uint32_t> index;
  const auto number = [&](const std::vector<MatchedFunction>& functions) {
    std::vector<uint32_t> numbers;
    for (const MatchedFunction& function : functions) {
      const auto [found, is_new] =
          index.try_emplace({function.name, function.place}, static_cast<uint32_t>(index.size()));
      if (is_new) matches.functions.push_back(function);
      numbers.push_back(found->second);
    }
    return numbers;
  };
  matches.of_after = number(news);
  matches.of_before = number(olds);
  return matches;
}

}  // namespace isoprof
