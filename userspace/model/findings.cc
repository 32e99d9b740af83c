#include "model/findings.h"

#include "bpf/capture.h"

namespace isoprof {
namespace {

void SkipOne(std::span<const uint64_t>& words) {
  if (Excerpt excerpt; !TakeExcerpt(words, excerpt)) words = words.subspan(1);
}

void SkipToPart(std::span<const uint64_t>& words) {
  while (!words.empty() && words[0] != ISOPROF_PART_MARK) SkipOne(words);
}

}  // namespace

bool TakeExcerpt(std::span<const uint64_t>& words, Excerpt& excerpt) {
  if (words.size() < 2) return false;
  const uint64_t size = words[0] - ISOPROF_EXCERPT_MARK;
  if (size > (words.size() - 2) * 8) return false;
  excerpt = {words[1], {reinterpret_cast<const char*>(words.data() + 2), words[1] ? size : 0}};
  words = words.subspan(2 + (size + 7) / 8);
  return true;
}

std::vector<Excerpt> ExcerptsOf(std::span<const uint64_t> findings) {
  std::vector<Excerpt> excerpts;
  for (Excerpt excerpt; !findings.empty();) {
    if (TakeExcerpt(findings, excerpt)) {
      excerpts.push_back(excerpt);
    } else {
      findings = findings.subspan(1);
    }
  }
  return excerpts;
}

std::span<const uint64_t> FindingsOf(std::span<const uint64_t> findings, uint64_t recipe_id) {
  if (findings.empty() || findings[0] == recipe_id) return findings;
  if (findings.size() < 2 || findings[1] != ISOPROF_PART_MARK) return {};
  for (std::span<const uint64_t> rest = findings.subspan(1); rest.size() >= 2;) {
    const std::span<const uint64_t> part = rest = rest.subspan(1);
    SkipToPart(rest);
    if (part[0] == recipe_id) return part.first(part.size() - rest.size());
  }
  return {};
}

}  // namespace isoprof
