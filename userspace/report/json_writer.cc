#include "report/json_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace isoprof {
namespace {

bool NeedsEscape(unsigned char c) {
  return c < 0x20 || c == '"' || c == '\\' || c == '<' || c == 0x7f;
}

void AppendEscaped(std::string& out, std::string_view text) {
  for (const char c : text) {
    if (!NeedsEscape(c)) {
      out += c;
    } else if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else {
      out += "\\u00" + Hex({&c, 1});
    }
  }
}

}  // namespace

JsonWriter& JsonWriter::Key(std::string_view key) {
  Value(key);
  out_ += spaced_ ? ": " : ":";
  after_key_ = true;
  return *this;
}

JsonWriter& JsonWriter::Value(std::string_view text) {
  const auto is_plain = [](unsigned char c) { return c < 0x80 && !NeedsEscape(c); };
  BeginItem() += '"';
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    out_ += text;
  } else {
    AppendEscaped(out_, ValidUtf8(text));
  }
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::Value(double value) {
  if (std::isfinite(value)) return Literal(fmt::format("{}", value));
  return Value(std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
}

JsonWriter& JsonWriter::Rounded(double value, int decimals) {
  return std::isfinite(value) ? Literal(fmt::format("{:.{}f}", value, decimals)) : Value(value);
}

JsonWriter& JsonWriter::ExactInteger(int64_t value) {
  constexpr int64_t kLargestExact = (int64_t{1} << 53) - 1;
  if (value > kLargestExact || value < -kLargestExact) return Value(std::to_string(value));
  return Value(value);
}

void JsonWriter::PutSpace() {
  if (HasLines()) {
    BreakLine();
  } else if (after_item_) {
    out_ += ' ';
  }
}

void JsonWriter::BreakLine() {
  out_ += '\n';
  if (spaced_) out_.append(size_t{2} * depth_, ' ');
}

JsonWriter& JsonWriter::Open(char bracket, Layout layout) {
  BeginItem() += bracket;
  after_item_ = false;
  lined_levels_ |= uint64_t{layout == Layout::kLineEach} << ++depth_;
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  const bool has_lines = HasLines();
  lined_levels_ &= ~(uint64_t{1} << depth_--);
  if (has_lines) BreakLine();
  out_ += bracket;
  after_item_ = true;
  return *this;
}

}  // namespace isoprof
