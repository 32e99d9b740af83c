#include "report/names_text.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "report/table.h"

namespace isoprof {

std::vector<std::string> DescribeUnnamed(const FrameCounts& counts) {
  constexpr size_t kMostPlaces = 3;
  constexpr size_t kWidestPlace = 48;
  std::vector<std::string> lines;
  std::string_view last_why;
  for (const UnnamedFrames& place : counts.unnamed) {
    if (lines.size() == kMostPlaces || place.frames < (counts.frames + 99) / 100) break;
    lines.push_back(fmt::format(
        "{} of frames, in {}: {}",
        FormatShare(static_cast<double>(place.frames), static_cast<double>(counts.frames)),
        Cut(Printable(BaseName(place.where)), kWidestPlace, ColumnKind::kText),
        place.why == last_why ? "the same" : place.why));
    last_why = place.why;
  }
  return lines;
}

}  // namespace isoprof
