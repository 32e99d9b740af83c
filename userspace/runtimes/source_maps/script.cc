#include "runtimes/source_maps/script.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace isoprof {
namespace {

// Where the comment starts, or npos. Only comments and blank lines may follow it.
size_t FindMapComment(std::u16string_view text) {
  constexpr int kLastLines = 8;
  size_t end = text.find_last_not_of(u" \t\r\n") + 1;
  for (int lines = 0; lines < kLastLines && end > 0; ++lines) {
    const size_t start = text.rfind(u'\n', end - 1) + 1;
    const std::u16string_view line = text.substr(start, end - start);
    for (const std::u16string_view mark : {u"//# sourceMappingURL=", u"//@ sourceMappingURL="}) {
      // A quote shows that it stands in a string.
      const size_t at = line.rfind(mark);
      if (at != line.npos && line.find_first_of(u"\"'`", at) == line.npos) return start + at;
    }
    if (start == 0 || !(line.starts_with(u"//") || line.size() <= 1)) break;
    end = start - 1;
  }
  return text.npos;
}

}  // namespace

Script::Script(std::string_view name, std::u16string_view text, Place origin)
    : name_(PathOfUrl(name)), size_(static_cast<int32_t>(text.size())), origin_(origin) {
  for (int32_t at = 0; at < size_; ++at) {
    const char16_t unit = text[at];
    const bool is_lone_return = unit == u'\r' && (at + 1 == size_ || text[at + 1] != u'\n');
    if (unit == u'\n' || is_lone_return || unit == u'\u2028' || unit == u'\u2029')
      line_starts_.push_back(at + 1);
  }
  const size_t comment = FindMapComment(text);
  if (comment == text.npos) return;
  const std::u16string_view url = text.substr(text.find(u'=', comment) + 1);
  map_url_ = Trim(Utf8Of(url.substr(0, url.find(u'\n'))));
  text_.resize(comment);
  std::transform(text.begin(), text.begin() + comment, text_.begin(),
                 [](char16_t unit) { return unit < 0x80 ? static_cast<char>(unit) : '_'; });
}

Place Script::PlaceOf(int32_t offset) const {
  const auto line = std::upper_bound(line_starts_.begin(), line_starts_.end(), offset) - 1;
  return {static_cast<int32_t>(line - line_starts_.begin()), offset - *line};
}

int32_t Script::OffsetOf(Place place) const {
  const auto line = static_cast<size_t>(place.line);
  if (line >= line_starts_.size() || place.column < 0) return -1;
  const int32_t end = line + 1 < line_starts_.size() ? line_starts_[line + 1] - 1 : size_;
  return place.column <= end - line_starts_[line] ? line_starts_[line] + place.column : -1;
}

Place Script::InFile(Place place) const {
  const auto moved = [](int64_t from, int64_t by) {
    return static_cast<int32_t>(std::clamp<int64_t>(from + by, -1, INT32_MAX - 1));
  };
  return {moved(place.line, origin_.line),
          moved(place.column, place.line == 0 ? origin_.column : 0)};
}

std::string Unescaped(std::string_view escaped) {
  std::string text;
  for (size_t i = 0; i < escaped.size(); ++i) {
    uint8_t byte = escaped[i];
    const char* digits = escaped.data() + i + 1;
    if (byte == '%' && i + 2 < escaped.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2)
      i += 2;
    text += static_cast<char>(byte);
  }
  return text;
}

std::string PathOfUrl(std::string_view url) {
  constexpr std::string_view kScheme = "file://";
  return url.starts_with(kScheme) ? Unescaped(url.substr(kScheme.size())) : std::string(url);
}

}  // namespace isoprof
