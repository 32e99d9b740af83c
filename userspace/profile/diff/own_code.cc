#include "profile/diff/own_code.h"

#include <algorithm>
#include <string_view>

namespace isoprof {

int OwnRank(const MatchedFunction& function) {
  const auto has_any = [](std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
  };
  if (IsScript(function.kind)) {
    const bool is_library =
        function.file.empty() || function.file.starts_with("node:") ||
        has_any(function.file, {"/node_modules/", "/site-packages/", "/lib/python"});
    const bool is_whole_script = function.line <= 1 && function.name.starts_with('(');
    return is_library || is_whole_script ? 0 : 2;
  }
  const bool is_library = has_any(function.place, {".so", ".dll", ".dylib"}) ||
                          has_any(function.file, {"/usr/include/", "/usr/lib/", "/rustc/"}) ||
                          function.name.starts_with("std::") || function.name.starts_with('_');
  const bool is_nameless = function.lumped || has_any(function.name, {"+0x", "[unknown]"});
  return function.kind == FrameKind::kNative && !is_library && !is_nameless &&
         function.name != "main";
}

}  // namespace isoprof
