#include "profile/usual_title.h"

#include <algorithm>

namespace isoprof {

std::string UsualTitle(const TitleCounts& counts) {
  const auto samples_with = [&](std::string_view start) {
    uint64_t sum = 0;
    for (auto at = counts.lower_bound(start); at != counts.end() && at->first.starts_with(start);
         ++at)
      sum += at->second;
    return sum;
  };
  const auto is_rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
  const auto [commonest, count] = *std::max_element(counts.begin(), counts.end(), is_rarer);
  const uint64_t all = samples_with("");
  const uint64_t enough = all - all / 10;
  for (size_t end = commonest.size(); count < enough && end != 0;) {
    end = commonest.rfind(' ', end - 1);
    if (end == commonest.npos) break;
    const std::string_view start = commonest.substr(0, end + 1);
    if (samples_with(start) >= enough) return std::string(start) + "...";
  }
  return std::string(commonest);
}

}  // namespace isoprof
