// A recorder's list of streams, as the user typed it.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace isoprof {

// Names are separated by commas, and letter case and spaces around them do not matter. "all", or
// no list, stands for every stream, "none" for none, and "-NAME" leaves one out.
inline bool ListHasStream(std::string_view list, std::string_view stream) {
  const std::string wanted = AsciiLower(Trim(stream));
  const std::string lower = AsciiLower(list);
  bool only_exceptions = true;
  bool listed = false;
  for (const std::string_view word : Split(lower, ",")) {
    if (word.front() == '-') {
      if (Trim(word.substr(1)) == wanted) return false;
    } else {
      only_exceptions = false;
      listed = listed || word == wanted || word == "all";
    }
  }
  return listed || only_exceptions;
}

}  // namespace isoprof
