// Bounds on the numbers that a Profile gives, so that its users can add and subtract them freely.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace isoprof {

// 73 years. No time, and no sum of weights or counts, lies further from zero.
constexpr int64_t kMaxProfileValue = int64_t{1} << 61;

// A name is stored once and may be written out any number of times, so these are cut.
constexpr size_t kMaxProfileNameBytes = 16 << 10;
constexpr size_t kMaxProfileArguments = 1024;  // of one event

inline int64_t BoundTime(int64_t time_ns) {
  return std::clamp(time_ns, -kMaxProfileValue, kMaxProfileValue);
}

inline int64_t BoundEnd(int64_t time_ns, int64_t duration_ns) {
  return BoundTime(BoundTime(time_ns) + std::clamp<int64_t>(duration_ns, 0, kMaxProfileValue));
}

// A limit of 0 keeps all.
template <typename Rows>
void KeepFirst(Rows& rows, size_t limit) {
  if (limit != 0 && limit < rows.size()) rows.resize(limit);
}

// Passes amounts on, cut so that none is negative and their sum stays within the bound.
class Allowance {
 public:
  int64_t Take(int64_t amount) {
    amount = std::clamp<int64_t>(amount, 0, left_);
    left_ -= amount;
    return amount;
  }

 private:
  int64_t left_ = kMaxProfileValue;
};

}  // namespace isoprof
