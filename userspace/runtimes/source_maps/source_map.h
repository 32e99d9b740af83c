// A source map of version 3, bound to the script that it describes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "runtimes/source_maps/script.h"

namespace isoprof {

class SourceMap {
 public:
  struct Segment {
    int32_t offset = 0;   // in the script
    int32_t source = -1;  // none, for code that a tool has added
    Place place;
    int32_t name = -1;
  };
  struct Origin {
    const std::string& file;
    Place place;
  };

  // Refuses a map that does not fit the script's text. `folder` is what its sources are relative
  // to.
  static Result<SourceMap> Parse(std::string_view json, const Script& script,
                                 const std::string& folder);

  std::optional<Origin> OriginOf(const Script& script, int32_t offset) const;
  // What a function was called before it was renamed to `name`. Its parameters begin at `start`.
  std::string NameOf(const Script& script, int32_t start, const std::string& name) const;

 private:
  class Parser;

  const Segment* SegmentAt(int32_t offset) const;

  std::vector<Segment> segments_;     // by offset
  std::vector<std::string> sources_;  // empty where the map does not name one
  std::vector<std::string> names_;
};

// The bytes in base64 text; nothing if it has other characters.
std::optional<std::string> FromBase64(std::string_view text);

}  // namespace isoprof
