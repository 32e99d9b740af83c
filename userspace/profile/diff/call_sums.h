// Sums over parts of the call tree that two sides share.
#pragma once

#include <cstdint>
#include <vector>

#include "profile/call_tree.h"

namespace isoprof {

// The calls of all runs, in one tree. A parent comes before its children.
struct ComparedCall {
  uint32_t function = 0;
  uint32_t parent = kNoParent;
  double before_ns = 0;  // its own time, as the mean of the side's runs
  double after_ns = 0;
};

class CallSums {
 public:
  using Scope = std::vector<bool>;  // by call: whether its own time counts
  struct Times {
    double before = 0;
    double after = 0;

    void operator+=(Times other) {
      before += other.before;
      after += other.after;
    }
    double both() const { return before + after; }
  };

  CallSums(const std::vector<ComparedCall>& calls, size_t functions);

  // By call, with its callees.
  std::vector<Times> SumUp(const Scope& scope) const;
  // The total of each function, from those.
  std::vector<Times> ByFunction(const std::vector<Times>& sums) const;
  // The part of `scope` that lies in or under the function.
  Scope Under(uint32_t function, const Scope& scope) const;

  // Of the function's heaviest call.
  size_t DepthOf(uint32_t function) const { return depths_[function]; }

 private:
  const std::vector<ComparedCall>& calls_;
  std::vector<bool> is_outermost_;  // it has no caller of its own function, so a total counts it
  std::vector<size_t> depths_;
};

}  // namespace isoprof
