#include "runtimes/v8/code_names.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "base/text.h"
#include "runtimes/source_maps/script.h"

namespace isoprof {
namespace {

bool TakeNumberFromEnd(std::string_view& text, uint32_t& number) {
  const size_t colon = text.rfind(':');
  const char* end = text.data() + text.size();
  if (colon == std::string_view::npos || colon + 1 == text.size() ||
      std::from_chars(text.data() + colon + 1, end, number).ptr != end)
    return false;
  text = text.substr(0, colon);
  return true;
}

// The tier is one of ~^+*. From Node 24 on, an o before it marks code that was entered in a loop,
// and a ' after it code that was made for one closure.
std::string_view WithoutTierMarker(std::string_view text) {
  const size_t tier = text.starts_with('o') ? 1 : 0;
  if (text.find_first_of("~^+*", tier) != tier) return text;
  return text.substr(text.substr(tier + 1).starts_with('\'') ? tier + 2 : tier + 1);
}

// WebAssembly's code is "NAME-INDEX-TIER".
std::string_view WithoutWasmTier(std::string_view text) {
  for (const std::string_view tier : {"-liftoff", "-turbofan"}) {
    if (!text.ends_with(tier)) continue;
    const std::string_view rest = text.substr(0, text.size() - tier.size());
    const size_t dash = rest.find_last_not_of("0123456789");
    if (dash != rest.npos && rest[dash] == '-' && dash + 1 < rest.size())
      return rest.substr(0, dash);
  }
  return text;
}

}  // namespace

NamedFrame NameV8Code(std::string_view logged) {
  constexpr std::string_view kScriptKinds[] = {
      "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
  const auto* kind =
      std::find_if(std::begin(kScriptKinds), std::end(kScriptKinds),
                   [&](std::string_view prefix) { return logged.starts_with(prefix); });
  if (kind == std::end(kScriptKinds)) return {std::string(logged)};
  std::string_view text = WithoutWasmTier(WithoutTierMarker(logged.substr(kind->size())));
  NamedFrame frame;
  if (TakeNumberFromEnd(text, frame.function_line)) {
    if (const uint32_t last = frame.function_line; TakeNumberFromEnd(text, frame.function_line))
      frame.function_column = last;
    size_t space = std::min({text.find(" /"), text.find(" file://"), text.find(" node:")});
    if (space == std::string_view::npos) space = std::min(text.rfind(' '), text.size());
    std::string_view file = Trim(text.substr(space));
    frame.file = PathOfUrl(file);
    text = text.substr(0, space);
  }
  frame.function = Trim(text).empty() ? "(anonymous)" : Trim(text);
  return frame;
}

}  // namespace isoprof
