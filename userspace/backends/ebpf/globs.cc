#include "backends/ebpf/globs.h"

#include <fnmatch.h>

namespace isoprof {
namespace {

// The start of `glob` that stands for one character.
std::string FirstOfGlob(std::string_view glob) {
  if (glob.starts_with('\\')) return std::string(glob.substr(0, 2));
  if (!glob.starts_with('[')) return std::string(1, glob.front());
  // A bracket that comes first in a set is a member of it, and a class has brackets of its own.
  size_t end = glob.starts_with("[!") || glob.starts_with("[^") ? 2 : 1;
  for (const size_t first = end; end < glob.size() && (glob[end] != ']' || end == first); ++end) {
    if (const size_t close = glob.find(":]", end);
        glob.substr(end, 2) == "[:" && close != glob.npos)
      end = close + 1;
  }
  return std::string(glob.substr(0, end < glob.size() ? end + 1 : 1));
}

}  // namespace

Result<isoprof_globs> CompileGlobs(const std::vector<std::string>& globs) {
  isoprof_globs compiled{};
  uint64_t state = 1;  // 0 once there are no more
  for (std::string_view rest : globs) {
    compiled.starts |= state;
    for (int length = 0; !rest.empty() && length < ISOPROF_COMM_BYTES;) {
      const std::string first = FirstOfGlob(rest);
      rest.remove_prefix(first.size());
      if (first == "*") {
        compiled.loops |= state;
        continue;
      }
      for (int byte = 1; byte < 256; ++byte) {
        const char text[] = {static_cast<char>(byte), '\0'};
        if (fnmatch(first.c_str(), text, FNM_CASEFOLD) == 0) compiled.leaving[byte] |= state;
      }
      state <<= 1;
      ++length;
    }
    if (state == 0) {
      return Error{
          "--name: the globs are too many. Together they may have 64 characters, where each glob "
          "counts one more and a * counts none"};
    }
    compiled.ends |= state;
    state <<= 1;
  }
  return compiled;
}

bool MatchesGlobs(const isoprof_globs& globs, std::string_view name) {
  isoprof_process_name cut{};
  name.copy(cut.text, ISOPROF_COMM_BYTES);
  return isoprof_globs_match(&globs, &cut) != 0;
}

}  // namespace isoprof
