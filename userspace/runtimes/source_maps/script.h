// A JavaScript source as a VM holds it: what turns an offset into a line, and leads to its source
// map.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace isoprof {

// Both count from 0. Columns and offsets are in UTF-16 code units.
struct Place {
  int32_t line = 0;
  int32_t column = 0;
};

class Script {
 public:
  // `origin` is where the text starts in its file. An empty text has no lines.
  Script(std::string_view name, std::u16string_view text, Place origin);

  // A file's path, or whatever else the VM calls it.
  const std::string& name() const { return name_; }
  // From its last comment of the form `//# sourceMappingURL=`; empty if it has none.
  const std::string& map_url() const { return map_url_; }
  // Only if it has a map, and without that comment. A unit beyond ASCII is an underscore.
  const std::string& text() const { return text_; }
  size_t bytes() const { return text_.size() + map_url_.size() + 4 * line_starts_.size(); }

  bool Has(int32_t offset) const { return offset >= 0 && offset < size_; }
  // These count from the text's start, as a source map does.
  Place PlaceOf(int32_t offset) const;
  // -1 for a place past the end of its line.
  int32_t OffsetOf(Place place) const;
  Place InFile(Place place) const;

 private:
  std::string name_;
  std::string map_url_;
  std::string text_;
  std::vector<int32_t> line_starts_{0};
  int32_t size_;
  Place origin_;
};

// Undoes a URL's escapes, such as %20.
std::string Unescaped(std::string_view escaped);
// The path of a file: URL. Any other text comes back as it is.
std::string PathOfUrl(std::string_view url);

}  // namespace isoprof
