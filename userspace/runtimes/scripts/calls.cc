#include "runtimes/scripts/calls.h"

#include <algorithm>
#include <functional>

namespace isoprof {

void AddCalls(std::span<const ScriptCall> calls, std::span<const uint64_t> anchors,
              std::optional<size_t> surplus, std::vector<ScriptFrame>& frames) {
  if (calls.empty()) return;
  // The oldest call ends a run, whatever it says.
  auto run = std::count_if(calls.begin(), calls.end() - 1, std::mem_fn(&ScriptCall::is_entry));
  if (surplus) run = std::ssize(anchors) - 1 + static_cast<ptrdiff_t>(*surplus);
  for (size_t i = calls.size(); i-- > 0;) {
    run -= i + 1 != calls.size() && calls[i].is_entry;
    const uint64_t anchor =
        anchors.empty() ? 0 : anchors[std::clamp<ptrdiff_t>(run, 0, std::ssize(anchors) - 1)];
    if (calls[i].location != 0) frames.push_back({anchor, calls[i].location});
  }
}

}  // namespace isoprof
