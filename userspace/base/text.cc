#include "base/text.h"

#include <cstdint>
#include <cstdio>

namespace isoprof {
namespace {

constexpr std::string_view kReplacement = "\xef\xbf\xbd";

struct CodePoint {
  uint32_t value = 0;
  size_t length = 0;  // 0 if the bytes are not valid
};

CodePoint Decode(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || bytes.size() < length) return {};
  uint32_t value = lead & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((bytes[i] & 0xc0) != 0x80) return {};
    value = value << 6 | (bytes[i] & 0x3f);
  }
  constexpr uint32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xd800 && value <= 0xdfff;
  if (value < kSmallest[length] || value > 0x10ffff || surrogate) return {};
  return {value, length};
}

bool IsControl(uint32_t c) {
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069);
}

std::string Spell(uint32_t c) {
  if (c == '\n') return "\\n";
  if (c == '\r') return "\\r";
  if (c == '\t') return "\\t";
  char text[12];
  std::snprintf(text, sizeof text, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
  return text;
}

std::string Clean(std::string_view bytes, bool spell_controls) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const CodePoint c = Decode(bytes);
    if (c.length == 0) {
      text += kReplacement;
    } else if (spell_controls && IsControl(c.value)) {
      text += Spell(c.value);
    } else {
      text += bytes.substr(0, c.length);
    }
    bytes.remove_prefix(c.length == 0 ? 1 : c.length);
  }
  return text;
}

}  // namespace

std::string ValidUtf8(std::string_view bytes) { return Clean(bytes, false); }
std::string Printable(std::string_view bytes) { return Clean(bytes, true); }

std::string_view WithoutCutCharacter(std::string_view bytes) {
  for (size_t size = 1; size <= 3 && size <= bytes.size(); ++size) {
    const std::string_view last = bytes.substr(bytes.size() - size);
    if (static_cast<uint8_t>(last[0]) >= 0xc0 && Decode(last).length == 0)
      return bytes.substr(0, bytes.size() - size);
  }
  return bytes;
}

std::string Utf8Of(std::u16string_view units) {
  std::string text;
  for (size_t at = 0; at < units.size(); ++at) {
    uint32_t point = units[at];
    if (point >> 10 == 0x36 && at + 1 < units.size() && units[at + 1] >> 10 == 0x37)
      point = 0x10000 + ((point & 0x3ff) << 10 | (units[++at] & 0x3ff));
    if (point >> 11 == 0x1b) point = 0xfffd;
    const int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    text += static_cast<char>((more == 0 ? 0 : 0xff80 >> more) | point >> 6 * more);
    for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> 6 * i & 0x3f));
  }
  return text;
}

std::string Utf8OfUnits(std::string_view bytes, bool is_wide) {
  const size_t width = is_wide ? 2 : 1;
  std::u16string units(bytes.size() / width, 0);
  for (size_t i = 0; i < units.size(); ++i)
    bytes.copy(reinterpret_cast<char*>(&units[i]), width, i * width);
  return Utf8Of(units);
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> Split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t end = text.find_first_of(separators);
    if (auto piece = Trim(text.substr(0, end)); !piece.empty()) pieces.push_back(piece);
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  }
  return pieces;
}

std::string_view BaseName(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

std::string Hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    text += "0123456789abcdef"[byte >> 4 & 15];
    text += "0123456789abcdef"[byte & 15];
  }
  return text;
}

}  // namespace isoprof
