#include "runtimes/scripts/describer.h"

#include <algorithm>

namespace isoprof {

void ScriptFunction::AddLine(uint64_t position, int64_t line) {
  const auto known = static_cast<uint32_t>(line > 0 && line <= INT32_MAX ? line : 0);
  if (lines.empty() || lines.back().line != known)
    lines.push_back({static_cast<uint32_t>(position), known});
}

uint32_t ScriptFunction::LineAt(uint64_t position) const {
  const auto next = std::ranges::upper_bound(lines, position, {}, &Line::position);
  return position >= end || next == lines.begin() ? 0 : std::prev(next)->line;
}

}  // namespace isoprof
