// What a comparison comes to, for someone who may have a limit on how much slower it may be.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "profile/diff/diff.h"

namespace isoprof {

// Without a limit, an interval within this is an answer.
constexpr double kSmallChange = 0.02;

enum class Gate : uint8_t { kPasses, kAboveLimit, kUntrusted };

struct DiffResult {
  bool is_conclusive = false;
  Gate gate = Gate::kPasses;  // always that without a limit
  std::string text;           // one sentence, without its full stop
  std::string advice;         // what would tell, if this cannot
  bool wants_more_runs = false;
};

DiffResult Conclude(const ProfileDiff& diff, std::optional<double> limit);

}  // namespace isoprof
