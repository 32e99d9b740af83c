// Optimized, this has hundreds of inlined calls from many headers, some with several ranges.
#include <algorithm>
#include <map>
#include <vector>

__attribute__((visibility("default"))) int MostCommon(std::vector<int> numbers) {
  std::sort(numbers.begin(), numbers.end(), [](int a, int b) { return a % 7 < b % 7; });
  std::map<int, int> counts;
  for (const int number : numbers) ++counts[number];
  const auto is_rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return counts.empty() ? 0 : std::max_element(counts.begin(), counts.end(), is_rarer)->first;
}
