#include "report/json.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

#include "base/text.h"

namespace isoprof {
namespace {

void AppendEscaped(std::string& out, std::string_view text) {
  size_t plain_from = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    if (c >= 0x20 && c != '"' && c != '\\' && c != '<' && c != 0x7f) continue;
    out += text.substr(plain_from, at - plain_from);
    plain_from = at + 1;
    if (c == '"' || c == '\\') {
      out += '\\';
      out += text[at];
    } else {
      out += "\\u00";
      out += Hex(text.substr(at, 1));
    }
  }
  out += text.substr(plain_from);
}

}  // namespace

void AppendJsonString(std::string& out, std::string_view bytes) {
  out += '"';
  if (std::all_of(bytes.begin(), bytes.end(), [](char c) { return (c & 0x80) == 0; })) {
    AppendEscaped(out, bytes);
  } else {
    AppendEscaped(out, ValidUtf8(bytes));
  }
  out += '"';
}

void AppendJsonInteger(std::string& out, int64_t value) {
  constexpr int64_t kLargestExact = (int64_t{1} << 53) - 1;
  const bool quoted = value > kLargestExact || value < -kLargestExact;
  char digits[20];
  if (quoted) out += '"';
  out.append(digits, std::to_chars(digits, std::end(digits), value).ptr);
  if (quoted) out += '"';
}

void AppendJsonDouble(std::string& out, double value) {
  if (std::isfinite(value)) {
    out += fmt::format("{}", value);
  } else {
    AppendJsonString(out, std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
  }
}

}  // namespace isoprof
