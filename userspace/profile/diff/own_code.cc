#include "profile/diff/own_code.h"

#include <algorithm>
#include <string_view>

#include "profile/libraries.h"

namespace isoprof {

int OwnRank(const MatchedFunction& function) {
  const auto has_any = [](std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
  };
  if (IsLibrary({function.name, function.module, function.file, function.line, function.kind}))
    return 0;
  if (IsScript(function.kind)) {
    const bool is_whole_script = function.line <= 1 && function.name.starts_with('(');
    return function.file.empty() || is_whole_script ? 0 : 2;
  }
  const bool is_shared = has_any(function.place, {".so", ".dll", ".dylib"});
  const bool is_nameless = function.lumped || has_any(function.name, {"+0x", "[unknown]"});
  return function.kind == FrameKind::kNative && !is_shared && !is_nameless &&
         !function.name.starts_with('_') && function.name != "main";
}

}  // namespace isoprof
