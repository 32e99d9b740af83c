#include "profile/diff/stopping.h"

#include "profile/diff/result.h"

namespace isoprof {

bool IsTimeToLook(size_t runs) {
  size_t look = 4;
  while (look < runs) look += look / 2;
  return look == runs;
}

bool IsClear(const ProfileDiff& diff, std::optional<double> limit) {
  const DiffResult result = Conclude(diff, limit);
  // A change that is only likely to be above the limit is worth more runs.
  return result.is_conclusive && (result.gate != Gate::kAboveLimit || diff.least_change > *limit);
}

}  // namespace isoprof
