#include "profile/diff/matching.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "profile/diff/places.h"

namespace isoprof {
namespace {

constexpr uint32_t kUnmatched = ~uint32_t{0};

// Matches the functions of one more run with those that are known.
class RunMatcher {
 public:
  RunMatcher(const std::vector<MatchedFunction>& known, const std::vector<MatchedFunction>& own)
      : known_(known), own_(own), matches_(own.size(), kUnmatched), is_taken_(known.size()) {}

  std::vector<uint32_t> Match() && {
    // From the strictest: a file's folder, its name, a function's parameters and its module may
    // each have changed, as when a program is kept as app.old.
    const auto file_name = [](const MatchedFunction& f) { return BaseName(f.file); };
    MatchBy(
        [](const MatchedFunction& f) {
          return Key{f.name, f.place, f.signature, f.file};
        },
        true);
    MatchBy([&](const auto& f) { return Key{f.name, f.place, f.signature, file_name(f)}; }, true);
    MatchBy([](const MatchedFunction& f) { return Key{f.name, f.place, f.signature, {}}; }, false);
    MatchBy([&](const auto& f) { return Key{f.name, {}, f.signature, file_name(f)}; }, false);
    MatchBy([](const MatchedFunction& f) { return Key{f.name, f.place, {}, {}}; }, false);
    MatchBy([](const MatchedFunction& f) { return Key{f.name, {}, {}, {}}; }, false);
    MatchRenamedScripts();
    return std::move(matches_);
  }

 private:
  using Key = std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>;
  using Pair = std::pair<uint32_t, uint32_t>;  // known, own
  using Shift = std::pair<int64_t, int64_t>;   // of lines, and of columns
  struct Group {
    std::vector<uint32_t> known;
    std::vector<uint32_t> own;
  };

  void Take(Pair pair) {
    is_taken_[pair.first] = true;
    matches_[pair.second] = pair.first;
  }
  bool IsFree(Pair pair) const {
    return !is_taken_[pair.first] && matches_[pair.second] == kUnmatched;
  }

  Shift ShiftOf(Pair pair) const {
    return {int64_t{own_[pair.second].line} - known_[pair.first].line,
            int64_t{own_[pair.second].column} - known_[pair.first].column};
  }

  template <typename KeyOf>
  std::vector<Group> FreeGroups(KeyOf key_of) const {
    std::map<std::tuple<Key, bool, std::string_view>, Group> groups;
    const auto group_of = [&](const MatchedFunction& function) -> Group& {
      // A lump has no name to tell it from another program's.
      const std::string_view kin = function.lumped ? StemOf(function.place) : "";
      return groups[{key_of(function), function.kind == FrameKind::kKernel, kin}];
    };
    for (uint32_t at = 0; at < own_.size(); ++at) {
      if (matches_[at] == kUnmatched) group_of(own_[at]).own.push_back(at);
    }
    if (groups.empty()) return {};
    for (uint32_t at = 0; at < known_.size(); ++at) {
      if (!is_taken_[at]) group_of(known_[at]).known.push_back(at);
    }
    std::vector<Group> shared;
    for (auto& [key, group] : groups) {
      if (!group.known.empty() && !group.own.empty()) shared.push_back(std::move(group));
    }
    return shared;
  }

  template <typename KeyOf>
  void MatchBy(KeyOf key_of, bool by_position) {
    std::vector<Group> groups = FreeGroups(key_of);
    std::erase_if(groups, [&](const Group& group) {
      if (group.known.size() != 1 || group.own.size() != 1) return false;
      const Pair pair{group.known[0], group.own[0]};
      Take(pair);
      ++witnesses_[{own_[pair.second].file, ShiftOf(pair)}];
      return true;
    });
    if (!by_position) return;
    for (Group& group : groups) MatchByPosition(group);
  }

  // Namesakes in a script that has another name now, as a.js and b.js.
  void MatchRenamedScripts() {
    std::set<std::string_view> places;
    for (const MatchedFunction& function : known_) places.insert(function.place);
    std::set<std::string_view> own_places;
    for (const MatchedFunction& function : own_) own_places.insert(function.place);
    const auto key_of = [&](const MatchedFunction& f) {
      const bool is_on_both_sides = places.contains(f.place) && own_places.contains(f.place);
      return Key{f.name, is_on_both_sides ? std::string_view(f.place) : "", f.signature,
                 is_on_both_sides ? std::string_view(f.file) : ""};
    };
    for (Group& group : FreeGroups(key_of)) MatchByPosition(group);
  }

  // An edit moves all that follows it by as much. So of the ways to pair a file's namesakes, those
  // come first whose shift the most pairs share, with the file's other functions as witnesses.
  void MatchByPosition(Group& group) {
    constexpr size_t kReach = 128;
    const auto sort = [](std::vector<uint32_t>& those, const std::vector<MatchedFunction>& all) {
      std::ranges::sort(those, {},
                        [&](uint32_t at) { return std::pair(all[at].line, all[at].column); });
    };
    sort(group.known, known_);
    sort(group.own, own_);
    std::map<Shift, std::vector<Pair>> by_shift;
    for (size_t i = 0; i < group.own.size(); ++i) {
      const size_t middle = i * group.known.size() / group.own.size();
      for (size_t j = middle - std::min(middle, kReach);
           j < std::min(middle + kReach, group.known.size()); ++j) {
        const Pair pair{group.known[j], group.own[i]};
        by_shift[ShiftOf(pair)].push_back(pair);
      }
    }
    std::vector<std::tuple<int64_t, bool, int64_t, Shift>> ranking;
    for (const auto& [shift, pairs] : by_shift) {
      const auto seen = witnesses_.find({own_[pairs[0].second].file, shift});
      const auto votes =
          static_cast<int64_t>(pairs.size() + (seen == witnesses_.end() ? 0 : seen->second));
      ranking.emplace_back(-votes, shift.second != 0, std::abs(shift.first), shift);
    }
    std::ranges::sort(ranking);
    for (const auto& [against, moves_column, distance, shift] : ranking) {
      // A lone pair that has moved both ways is as likely to be two functions.
      if (against == -1 && moves_column && distance != 0) continue;
      for (const Pair& pair : by_shift[shift]) {
        if (IsFree(pair)) Take(pair);
      }
    }
  }

  const std::vector<MatchedFunction>& known_;
  const std::vector<MatchedFunction>& own_;
  std::vector<uint32_t> matches_;
  std::vector<bool> is_taken_;
  std::map<std::pair<std::string_view, Shift>, size_t> witnesses_;  // by file
};

}  // namespace

FunctionMatches MatchFunctions(std::span<const MeasuredRun* const> runs) {
  const Places places(runs);
  FunctionMatches matches;
  for (const MeasuredRun* run : runs) {
    // Within a run, only a module's versions, a function's tiers and a lump's code become one.
    std::vector<MatchedFunction> own;
    std::vector<uint32_t> own_of;
    std::map<std::tuple<std::string, std::string, std::string, std::string, uint32_t, uint32_t>,
             uint32_t>
        index;
    for (const RunFunction& function : run->functions) {
      MatchedFunction f = places.Identify(function);
      const auto [entry, is_new] =
          index.try_emplace({f.name, f.place, f.signature, f.file, f.line, f.column},
                            static_cast<uint32_t>(own.size()));
      if (is_new) own.push_back(std::move(f));
      own_of.push_back(entry->second);
    }
    std::vector<uint32_t> numbers = RunMatcher(matches.functions, own).Match();
    for (size_t at = 0; at < own.size(); ++at) {
      if (numbers[at] != kUnmatched) continue;
      numbers[at] = static_cast<uint32_t>(matches.functions.size());
      matches.functions.push_back(std::move(own[at]));
    }
    for (uint32_t& number : own_of) number = numbers[number];
    matches.of_run.push_back(std::move(own_of));
  }
  return matches;
}

}  // namespace isoprof
