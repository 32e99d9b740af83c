#include "profile/diff/causes.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "profile/diff/own_code.h"

namespace isoprof {
namespace {

constexpr size_t kMostCauses = 10;
// A function that is picked and proves to be no cause, since its callers did not change.
constexpr size_t kMostMisses = 12;
// A caller ties with the best function if it has this much of its score, and a callee of its own
// rank if it has this much.
constexpr double kTieOfCaller = 0.7;
constexpr double kTieOfCallee = 0.9;
// A function that took over others' time, as when it is renamed, is a cause only if this much of
// its change is new.
constexpr double kLeastShareThatCounts = 0.3;
// Several callees take their caller's place if they score this much more.
constexpr double kGainOfParts = 1.25;

using Scope = CallSums::Scope;
using Times = CallSums::Times;

// Of Poisson counts, against the claim that they have one mean.
double Deviance(double a, double b) {
  const auto term = [&](double x) { return x > 0 ? x * std::log(2 * x / (a + b)) : 0; };
  return 2 * (term(a) + term(b));
}

class CauseFinder {
 public:
  struct Pick {
    uint32_t function = 0;
    double excess = 0;
    double score = 0;
    Scope under;
  };

  CauseFinder(const std::vector<ComparedCall>& calls, const std::vector<MatchedFunction>& functions,
              const std::vector<Judgement>& totals, std::pair<double, double> speeds)
      : calls_(calls),
        functions_(functions),
        totals_(totals),
        speeds_(speeds),
        all_(calls.size(), true),
        tree_(calls, functions.size()) {}

  std::vector<Pick> Find(Verdict way) {
    way_ = way;
    std::vector<Pick> picks;
    for (Pick& pick : PickAll(all_, HUGE_VAL)) {
      std::vector<Pick> parts = Split(pick);
      if (parts.empty()) parts.push_back(std::move(pick));
      std::ranges::move(parts, std::back_inserter(picks));
    }
    return picks;
  }

 private:
  double ExcessOf(Times times, double speed) const {
    return (way_ == Verdict::kSlower ? 1 : -1) * (times.after - speed * times.before);
  }

  double ScoreOf(Times times, double speed) const {
    return ExcessOf(times, speed) > 0 ? Deviance(times.after, speed * times.before) : 0;
  }

  // What the machine has multiplied times by. The witnesses are the functions that both sides have,
  // apart from `suspect` and from any other change.
  double SpeedBeside(uint32_t suspect) const {
    const Scope under = tree_.Under(suspect, all_);
    const std::vector<Times> above = tree_.SumUp(under);
    Scope has_changed(calls_.size());
    std::vector<Times> own(functions_.size());
    for (size_t at = 0; at < calls_.size(); ++at) {
      const auto& [function, parent, before_ns, after_ns] = calls_[at];
      has_changed[at] = (totals_[function].verdict != Verdict::kNoise && above[at].both() == 0) ||
                        (parent != kNoParent && has_changed[parent]);
      if (!under[at] && !has_changed[at]) own[function] += {before_ns, after_ns};
    }
    Times sum;
    for (const Times times : own) {
      if (times.before > 0 && times.after > 0) sum += times;
    }
    return sum.before == 0 ? 1 : std::clamp(sum.after / sum.before, speeds_.first, speeds_.second);
  }

  // How much of the function's change reaches the roots. A callee that only took over its caller's
  // time, as when it is no longer inlined, has none.
  double ReachOf(uint32_t function, const std::vector<Times>& sums, double speed) const {
    Times whole;
    for (size_t at = 0; at < calls_.size(); ++at) {
      if (calls_[at].parent == kNoParent) whole += sums[at];
    }
    // Calls of few samples go up and down by chance, so each caller counts as a whole.
    const Scope under = tree_.Under(function, all_);
    const std::vector<Times> shared = tree_.ByFunction(tree_.SumUp(under));
    const std::vector<Times> totals = tree_.ByFunction(sums);
    double reach = ExcessOf(whole, speed);
    for (uint32_t at = 0; at < totals.size(); ++at) {
      const bool holds_it = shared[at].both() >= kTieOfCallee * shared[function].both();
      if (at == function || (holds_it && tree_.DepthOf(at) < tree_.DepthOf(function)))
        reach = std::min(reach, ExcessOf(totals[at], speed));
    }
    return reach;
  }

  // The kernel's functions trade time with its mood, and what they really add shows in a caller.
  bool MayBeCause(uint32_t function) const {
    const FrameKind kind = functions_[function].kind;
    return kind != FrameKind::kMarker && kind != FrameKind::kKernel;
  }

  // The function, and the callers and callees that have most of their time in common with it.
  std::vector<uint32_t> Relatives(uint32_t function, const std::vector<Times>& totals,
                                  const Scope& scope) const {
    const std::vector<Times> shared = tree_.ByFunction(tree_.SumUp(tree_.Under(function, scope)));
    std::vector<uint32_t> relatives;
    for (uint32_t at = 0; at < totals.size(); ++at) {
      const double lesser = std::min(totals[at].both(), totals[function].both());
      if (lesser > 0 && shared[at].both() >= kTieOfCaller * lesser) relatives.push_back(at);
    }
    return relatives;
  }

  uint32_t BreakTie(std::vector<uint32_t> tied, double best,
                    const std::vector<double>& scores) const {
    std::erase_if(tied, [&](uint32_t at) { return scores[at] < kTieOfCaller * best; });
    const auto rank = [&](uint32_t at) { return OwnRank(functions_[at]); };
    const uint32_t first =
        std::ranges::max(tied, {}, [&](uint32_t at) { return std::pair(rank(at), scores[at]); });
    return std::ranges::max(tied, {}, [&](uint32_t at) {
      return std::tuple(rank(at), scores[at] >= kTieOfCallee * scores[first], tree_.DepthOf(at));
    });
  }

  // It takes a function that changed beyond noise to start from. The cause is that one, or a
  // relative that explains more. `is_out` marks what may not be picked, and gains the misses.
  std::optional<Pick> PickOne(const Scope& scope, std::vector<bool>& is_out) const {
    const std::vector<Times> sums = tree_.SumUp(scope);
    const std::vector<Times> totals = tree_.ByFunction(sums);
    std::vector<double> scores(functions_.size());
    const auto score_all = [&](double speed) {
      for (uint32_t at = 0; at < scores.size(); ++at)
        scores[at] = !is_out[at] && MayBeCause(at) ? ScoreOf(totals[at], speed) : 0;
    };
    const auto score_of = [&](uint32_t at) { return scores[at]; };
    for (size_t misses = 0; misses < kMostMisses; ++misses) {
      score_all(1);
      std::vector<uint32_t> flagged;
      for (uint32_t at = 0; at < scores.size(); ++at) {
        if (scores[at] > 0 && totals_[at].verdict == way_ &&
            ExcessOf(totals[at], 1) > totals_[at].margin / 4)
          flagged.push_back(at);
      }
      if (flagged.empty()) break;
      const uint32_t start = std::ranges::max(flagged, {}, score_of);
      const double speed = SpeedBeside(start);
      score_all(speed);
      const uint32_t best = std::ranges::max(Relatives(start, totals, scope), {}, score_of);
      if (scores[best] > 0) {
        const uint32_t chosen = BreakTie(Relatives(best, totals, scope), scores[best], scores);
        const double reach = ReachOf(chosen, sums, speed);
        if (reach > kLeastShareThatCounts * ExcessOf(totals[chosen], speed) &&
            reach > totals_[start].margin / 2) {
          // The cause's other callees were among the witnesses of the speed so far.
          const double beside_it = ReachOf(chosen, sums, SpeedBeside(chosen));
          return Pick{chosen, beside_it > 0 ? beside_it : reach, scores[chosen],
                      tree_.Under(chosen, scope)};
        }
      }
      // Its callees are no better.
      for (const uint32_t at : Relatives(start, totals, scope))
        is_out[at] = is_out[at] || tree_.DepthOf(at) >= tree_.DepthOf(start);
    }
    return std::nullopt;
  }

  // Of the functions that have less than `most_ns` in both sides together.
  std::vector<Pick> PickAll(Scope scope, double most_ns) const {
    std::vector<Pick> picks;
    std::vector<bool> is_out;
    for (const Times total : tree_.ByFunction(tree_.SumUp(scope)))
      is_out.push_back(total.both() >= most_ns);
    while (picks.size() < kMostCauses) {
      std::optional<Pick> pick = PickOne(scope, is_out);
      // A change too small to matter beside the first would only distract.
      if (!pick || (!picks.empty() && pick->excess < picks[0].excess / 20)) break;
      // What else its callers have gained shows in their other callees.
      for (const uint32_t at :
           Relatives(pick->function, tree_.ByFunction(tree_.SumUp(scope)), scope))
        is_out[at] = true;
      for (size_t at = 0; at < scope.size(); ++at) scope[at] = scope[at] && !pick->under[at];
      picks.push_back(std::move(*pick));
    }
    return picks;
  }

  // Several callees that explain the change better than their caller does, or none.
  std::vector<Pick> Split(const Pick& whole) const {
    const double time_ns = tree_.ByFunction(tree_.SumUp(whole.under))[whole.function].both();
    std::vector<Pick> parts = PickAll(whole.under, kTieOfCallee * time_ns);
    double score = 0;
    double excess = 0;
    for (const Pick& part : parts) {
      score += part.score;
      excess += part.excess;
    }
    if (parts.empty() || excess < kTieOfCaller * whole.excess) return {};
    const auto rank = [&](const Pick& pick) { return OwnRank(functions_[pick.function]); };
    const int least_rank = rank(*std::ranges::min_element(parts, {}, rank));
    // To name `main` would say little, so there it is enough that the program's own callees tie.
    const bool are_better =
        least_rank > rank(whole)
            ? score >= kTieOfCaller * whole.score
            : least_rank == rank(whole) && parts.size() > 1 && score >= kGainOfParts * whole.score;
    if (!are_better) parts.clear();
    return parts;
  }

  const std::vector<ComparedCall>& calls_;
  const std::vector<MatchedFunction>& functions_;
  const std::vector<Judgement>& totals_;
  const std::pair<double, double> speeds_;
  const Scope all_;
  const CallSums tree_;
  Verdict way_ = Verdict::kSlower;
};

}  // namespace

Explanation FindCauses(const std::vector<ComparedCall>& calls,
                       const std::vector<MatchedFunction>& functions,
                       const std::vector<Judgement>& totals, Verdict whole,
                       std::pair<double, double> speeds) {
  CauseFinder finder(calls, functions, totals, speeds);
  Verdict way = whole == Verdict::kNoise ? Verdict::kSlower : whole;
  auto picks = finder.Find(way);
  if (whole == Verdict::kNoise) {
    auto gains = finder.Find(Verdict::kFaster);
    if (!gains.empty() && (picks.empty() || gains[0].score > picks[0].score)) {
      way = Verdict::kFaster;
      picks = std::move(gains);
    }
  }
  Explanation explanation{.is_explained = Scope(calls.size())};
  for (const CauseFinder::Pick& pick : picks) {
    explanation.causes.push_back(
        {pick.function, way == Verdict::kSlower ? pick.excess : -pick.excess});
    for (size_t at = 0; at < calls.size(); ++at) {
      if (pick.under[at]) explanation.is_explained[at] = true;
    }
  }
  return explanation;
}

}  // namespace isoprof
