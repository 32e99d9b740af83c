// Turns the globs of --name into the automaton of bpf/scope.h.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "bpf/scope.h"

namespace isoprof {

// They are a shell's, and ignore letter case. As a name is cut short, so is a longer glob.
Result<isoprof_globs> CompileGlobs(const std::vector<std::string>& globs);

bool MatchesGlobs(const isoprof_globs& globs, std::string_view name);

}  // namespace isoprof
