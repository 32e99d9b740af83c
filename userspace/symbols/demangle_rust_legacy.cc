#include <charconv>
#include <utility>

#include "symbols/demangle_rust.h"

namespace isoprof {
namespace {

// The character that `$code$` stands for, or 0.
char Unescape(std::string_view code) {
  constexpr std::pair<std::string_view, char> kEscapes[] = {{"SP", '@'}, {"BP", '*'}, {"RF", '&'},
                                                            {"LT", '<'}, {"GT", '>'}, {"LP", '('},
                                                            {"RP", ')'}, {"C", ','}};
  for (const auto& [escape, character] : kEscapes) {
    if (code == escape) return character;
  }
  unsigned value = 0;
  if (code.starts_with('u')) std::from_chars(code.data() + 1, code.data() + code.size(), value, 16);
  return value < 0x80 ? static_cast<char>(value) : '\0';
}

void AppendComponent(std::string_view text, std::string& name) {
  if (text.starts_with("_$")) text.remove_prefix(1);
  while (!text.empty()) {
    const size_t close = text[0] == '$' ? text.find('$', 1) : std::string_view::npos;
    const char escaped =
        close == std::string_view::npos ? '\0' : Unescape(text.substr(1, close - 1));
    if (escaped != 0) {
      name += escaped;
      text.remove_prefix(close + 1);
    } else if (text.starts_with("..")) {
      name += "::";
      text.remove_prefix(2);
    } else {
      name += text[0];
      text.remove_prefix(1);
    }
  }
}

bool IsHash(std::string_view component) {
  return component.size() == 17 && component[0] == 'h' &&
         component.find_first_not_of("0123456789abcdef", 1) == std::string_view::npos;
}

}  // namespace

std::optional<std::string> DemangleRustLegacy(std::string_view symbol) {
  // The legacy scheme is a C++ nested name whose last component is a hash.
  if (!symbol.starts_with("_ZN")) return std::nullopt;
  symbol.remove_prefix(3);
  std::string name;
  while (true) {
    size_t size = 0;
    symbol.remove_prefix(std::from_chars(symbol.data(), symbol.data() + symbol.size(), size).ptr -
                         symbol.data());
    if (size == 0 || size >= symbol.size()) return std::nullopt;
    const std::string_view component = symbol.substr(0, size);
    symbol.remove_prefix(size);
    if (symbol[0] == 'E' && IsHash(component) && !name.empty()) return name;
    if (!name.empty()) name += "::";
    AppendComponent(component, name);
  }
}

}  // namespace isoprof
