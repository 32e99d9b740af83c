// Names come from programs and users, and may hold any bytes. These keep them text.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace isoprof {

// Replaces each byte that is no part of a valid UTF-8 sequence with U+FFFD.
std::string ValidUtf8(std::string_view bytes);

// Valid UTF-8 on one line that cannot drive a terminal: control characters and those that reorder
// text are spelled out, as \n, \x1b or \u202e.
std::string Printable(std::string_view bytes);

// For text that was cut at a number of bytes, which may be in the middle of a character.
std::string_view WithoutCutCharacter(std::string_view bytes);

// Half of a surrogate pair becomes U+FFFD.
std::string Utf8Of(std::u16string_view units);
// For a VM's string, which is in UTF-16 if it is wide, and else in Latin-1.
std::string Utf8OfUnits(std::string_view bytes, bool is_wide);

std::string_view Trim(std::string_view text);
std::string AsciiLower(std::string_view text);
// The trimmed, non-empty pieces between any of the `separators`.
std::vector<std::string_view> Split(std::string_view text, std::string_view separators);
// What follows the last slash or backslash.
std::string_view BaseName(std::string_view path);
std::string Hex(std::string_view bytes);

inline bool StartsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return text.starts_with(prefix); });
}

}  // namespace isoprof
