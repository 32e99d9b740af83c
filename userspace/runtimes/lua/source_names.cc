#include "runtimes/lua/source_names.h"

#include <algorithm>
#include <span>
#include <vector>

namespace isoprof::lua {
namespace {

using Tokens = std::span<const std::string_view>;

bool IsLetter(char c) {
  return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}
bool IsName(std::string_view token) { return IsLetter(token[0]) && token[0] > '9'; }

size_t LengthOfLine(std::string_view text) {
  return std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
}

// For Lua, a line ends with LF, with CR, or with both in either order.
std::string_view LineAt(std::string_view source, uint32_t number) {
  for (; number > 1 && !source.empty(); --number) {
    source.remove_prefix(LengthOfLine(source));
    const bool has_both = source.starts_with("\r\n") || source.starts_with("\n\r");
    source.remove_prefix(has_both ? 2 : !source.empty());
  }
  return source;
}

// The length of the token, comment or space that `text` starts with.
size_t LengthOfToken(std::string_view text) {
  const auto through = [&](std::string_view end, size_t from) {
    const size_t at = text.find(end, from);
    return at == std::string_view::npos ? text.size() : at + end.size();
  };
  const size_t dashes = text.starts_with("--") ? 2 : 0;
  const size_t bracket = text.find_first_not_of('=', dashes + 1);
  if (bracket != std::string_view::npos && text[dashes] == '[' && text[bracket] == '[')
    return through("]" + std::string(bracket - dashes - 1, '=') + "]", bracket);
  if (dashes != 0) return LengthOfLine(text);
  size_t length = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (length < text.size() && text[length] != text[0]) length += text[length] == '\\' ? 2 : 1;
    return std::min(length + 1, text.size());
  }
  if (IsLetter(text[0])) return std::ranges::find_if_not(text, IsLetter) - text.begin();
  if (text[0] == '.') return std::min(text.find_first_not_of('.'), text.size());
  return text.size() > 1 && text[1] == '=' &&
                 std::string_view("=~<>").find(text[0]) != std::string_view::npos
             ? 2
             : 1;
}

// Those of the first line, and some more, since parameters may go on. Returns how many are the
// line's.
size_t Tokenize(std::string_view text, std::vector<std::string_view>& tokens) {
  constexpr size_t kLongestLine = 64 << 10, kLongestParameters = 1024;
  const size_t line = LengthOfLine(text);
  if (line > kLongestLine) return 0;
  text = text.substr(0, line + kLongestParameters);
  size_t count = 0;
  for (size_t at = 0; at < text.size();) {
    const std::string_view token = text.substr(at, LengthOfToken(text.substr(at)));
    if (static_cast<uint8_t>(token[0]) > ' ' && !token.starts_with("--")) tokens.push_back(token);
    if (at < line) count = tokens.size();
    at += token.size();
  }
  return count;
}

// In `local a, b = function`, it is the first that gets it. A table's fields also have commas.
bool IsListOfNames(Tokens before) {
  const auto is_variable = [](std::string_view token) {
    return IsName(token) && token != "end" && token != "nil" && token != "true" && token != "false";
  };
  if (before.back() != ",") return false;
  size_t at = before.size();
  while (at >= 2 && (before[at - 1] == "," || before[at - 1] == ".") && is_variable(before[at - 2]))
    at -= 2;
  return at != before.size() &&
         (at == 0 || IsLetter(before[at - 1][0]) || before[at - 1] == ";" || before[at - 1] == ")");
}

// `before` ends just before the keyword, as in `local f =`, `M.util.f =` or `["f"] =`.
std::string AssignedName(Tokens before) {
  if (before.size() < 2 || before.back() != "=") return {};
  size_t first = before.size() - 2;
  if (before[first] == "]" && first >= 2 && before[first - 2] == "[") {
    const std::string_view key = before[first - 1];
    const bool is_text = key.size() > 2 && (key[0] == '"' || key[0] == '\'');
    return is_text ? std::string(key.substr(1, key.size() - 2)) : "";
  }
  if (!IsName(before[first])) return {};
  std::string name(before[first]);
  for (; first >= 2 && before[first - 1] == "." && IsName(before[first - 2]); first -= 2)
    name.insert(0, std::string(before[first - 2]) + ".");
  return first != 0 && IsListOfNames(before.first(first)) ? "" : name;
}

}  // namespace

std::string NameInSource(std::string_view source, const Definition& definition) {
  const std::string_view first_line = LineAt(source, definition.line);
  const std::string_view last_line = LineAt(first_line, definition.last_line - definition.line + 1);
  if (last_line.substr(0, LengthOfLine(last_line)).find("end") == std::string_view::npos) return {};
  std::vector<std::string_view> tokens;
  const size_t count = Tokenize(first_line, tokens);
  std::string found;
  int fitting = 0;
  for (size_t keyword = 0; keyword < count && fitting < 2; ++keyword) {
    if (tokens[keyword] != "function") continue;
    std::string name;
    size_t at = keyword + 1;
    for (; at < tokens.size() && tokens[at] != "(" && name.size() < 256; ++at) name += tokens[at];
    uint32_t parameters = name.find(':') != std::string::npos;
    for (++at; at < tokens.size() && tokens[at] != ")" && parameters < 256; ++at)
      parameters += IsName(tokens[at]);
    if (at >= tokens.size() || parameters != definition.parameters) continue;
    found = name.empty() ? AssignedName(Tokens(tokens).first(keyword)) : name;
    ++fitting;
  }
  return fitting == 1 ? found : "";
}

}  // namespace isoprof::lua
