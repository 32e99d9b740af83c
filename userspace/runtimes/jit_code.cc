#include "runtimes/jit_code.h"

#include <iterator>

namespace isoprof {
namespace {

// Far above what any VM has, and a bound on what a hostile one can make us keep.
constexpr size_t kMaxFunctions = 1'000'000;

}  // namespace

void JitCode::AdvanceTo(int64_t time_ns) {
  while (!waiting_.empty() &&
         (waiting_.begin()->first <= time_ns || waiting_.size() > kMaxFunctions)) {
    Apply(std::move(waiting_.extract(waiting_.begin()).mapped()));
  }
}

void JitCode::Apply(Function function) {
  const uint64_t start = function.start;
  if (function.size == 0) {
    live_.erase(start);
    return;
  }
  if (function.moved_from != 0) {
    auto moved = live_.extract(function.moved_from);
    if (!moved) return;
    function = std::move(moved.mapped());
    function.start = start;
  }
  const Function* around = Find(start);
  auto next = live_.lower_bound(around ? around->start : start);
  for (; next != live_.end() && (next->first < start || next->first - start < function.size);
       next = live_.erase(next)) {
    overlaps_ += next->second.name != function.name;
  }
  if (live_.size() < kMaxFunctions) live_.emplace_hint(next, start, std::move(function));
}

bool JitCode::ChangesUntil(uint64_t address, int64_t time_ns) const {
  constexpr int kMostLooks = 10'000;
  auto change = waiting_.begin();
  for (int looks = 0; change != waiting_.end() && change->first <= time_ns; ++change, ++looks) {
    if (address - change->second.start < change->second.size || looks == kMostLooks) return true;
  }
  return false;
}

JitCode::Function* JitCode::Find(uint64_t address) {
  const auto next = live_.upper_bound(address);
  if (next == live_.begin()) return nullptr;
  Function& function = std::prev(next)->second;
  return address - function.start < function.size ? &function : nullptr;
}

}  // namespace isoprof
