// Gives a compiler about a second of parsing, instantiating and optimizing.
#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <vector>

std::vector<std::pair<int, std::string>> CountWords(const std::string& text) {
  std::map<std::string, int> counts;
  std::istringstream words(text);
  for (std::string word; words >> word;) ++counts[word];
  std::vector<std::pair<int, std::string>> sorted;
  for (const auto& [word, count] : counts) sorted.emplace_back(count, word);
  std::stable_sort(sorted.begin(), sorted.end());
  return sorted;
}
