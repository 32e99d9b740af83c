#include "runtimes/scripts/chains.h"

#include <algorithm>

#include "model/findings.h"

namespace isoprof {

std::vector<Chain> ChainsOf(std::span<const uint64_t> findings) {
  std::vector<Chain> chains;
  std::span<const uint64_t> words = findings.subspan(findings.empty() ? 0 : 1);
  for (Excerpt excerpt; words.size() >= 4;) {
    if (TakeExcerpt(words, excerpt)) continue;
    if (words[0] >> 63 == 0 && words[0] % kChainFlag == kChainHead) {
      chains.push_back({{words[0] / kChainFlag, words[1], {words[2], words[3]}}});
      chains.back().frames.reserve(std::min<size_t>(words.size() / 4, 256));
    } else if (chains.empty() || chains.back().is_whole) {
      break;
    } else if (words[0] == kChainTail) {
      chains.back().is_whole = true;
      std::copy_n(words.begin() + 1, 3, chains.back().tail);
    } else {
      chains.back().frames.push_back(
          {words[0] >> 62 == 2 ? words[0] : uint64_t{kNoFunction}, words[1], words[2], words[3]});
    }
    words = words.subspan(4);
  }
  return chains;
}

}  // namespace isoprof
