#include "profile/diff/call_sums.h"

namespace isoprof {

CallSums::CallSums(const std::vector<ComparedCall>& calls, size_t functions)
    : calls_(calls), is_outermost_(calls.size()), depths_(functions) {
  std::vector<std::vector<uint32_t>> children(calls_.size() + 1);
  for (uint32_t at = 0; at < calls_.size(); ++at)
    children[calls_[at].parent == kNoParent ? calls_.size() : calls_[at].parent].push_back(at);
  const std::vector<Times> sums = SumUp(Scope(calls_.size(), true));
  std::vector<double> heaviest(depths_.size(), -1);
  std::vector<uint32_t> open(depths_.size());
  for (std::vector<uint32_t> path{static_cast<uint32_t>(calls_.size())}; !path.empty();) {
    std::vector<uint32_t>& left = children[path.back()];
    if (left.empty()) {
      if (path.size() > 1) --open[calls_[path.back()].function];
      path.pop_back();
      continue;
    }
    const uint32_t call = left.back();
    const uint32_t function = calls_[call].function;
    left.pop_back();
    path.push_back(call);
    is_outermost_[call] = open[function]++ == 0;
    if (sums[call].both() <= heaviest[function]) continue;
    heaviest[function] = sums[call].both();
    depths_[function] = path.size();
  }
}

std::vector<CallSums::Times> CallSums::SumUp(const Scope& scope) const {
  std::vector<Times> sums(calls_.size());
  for (size_t at = calls_.size(); at-- > 0;) {
    if (scope[at]) sums[at] += {calls_[at].before_ns, calls_[at].after_ns};
    if (calls_[at].parent != kNoParent) sums[calls_[at].parent] += sums[at];
  }
  return sums;
}

std::vector<CallSums::Times> CallSums::ByFunction(const std::vector<Times>& sums) const {
  std::vector<Times> totals(depths_.size());
  for (size_t at = 0; at < calls_.size(); ++at) {
    if (is_outermost_[at]) totals[calls_[at].function] += sums[at];
  }
  return totals;
}

CallSums::Scope CallSums::Under(uint32_t function, const Scope& scope) const {
  Scope under(calls_.size());
  for (size_t at = 0; at < calls_.size(); ++at) {
    const auto& call = calls_[at];
    under[at] = call.function == function || (call.parent != kNoParent && under[call.parent]);
  }
  for (size_t at = 0; at < calls_.size(); ++at) under[at] = under[at] && scope[at];
  return under;
}

}  // namespace isoprof
