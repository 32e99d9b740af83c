// What a user types to choose by name: a filter's /pattern/ and a glob of --name. An input is a
// name, a newline and the pattern.
#include <fnmatch.h>

#include "backends/ebpf/globs.h"
#include "profile/pattern.h"
#include "tests/fuzz/target.h"

namespace isoprof::fuzz {
namespace {

void ExpectAsShell(const std::string& glob, const std::string& name) {
  const Result<isoprof_globs> compiled = CompileGlobs({glob});
  if (!compiled.ok()) return;
  const bool matches = MatchesGlobs(*compiled, name);
  // Both are cut at that length. Shells differ among themselves about odd sets.
  if (std::max(glob.size(), name.size()) >= ISOPROF_COMM_BYTES || glob.find('[') != glob.npos)
    return;
  Expect(matches == (fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) == 0), "a shell's match");
}

void RunPattern(std::string_view input) {
  const size_t end = std::min(input.find('\n'), input.size());
  // No argument has a NUL.
  const std::string name = std::string(input.substr(0, end)).c_str();
  const std::string text = std::string(input.substr(std::min(end + 1, input.size()))).c_str();
  const Result<Pattern> pattern = ParsePattern(text);
  if (!pattern.ok()) return;
  if (*pattern) {
    (*pattern)(name);
  } else {
    ExpectAsShell(text, name);
  }
}

Seeds PatternSeeds() {
  return {"shop::Cart::sum\n/^(shop|std)::\\w+?[^a-c[:digit:]]{1,3}.*$/i",
          "render\n/\\b(?=r)(?!x)(?:e|\\x72\\u0065)*/", "php-fpm\nP?p*[!a-c[:digit:]]\\m"};
}

}  // namespace

const Target kPattern{"pattern", RunPattern, PatternSeeds};

}  // namespace isoprof::fuzz
