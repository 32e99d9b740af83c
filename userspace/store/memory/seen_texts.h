// Tells a text that comes for the first time from one that is repeated, and keeps only hashes.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "base/flat_map.h"

namespace isoprof {

inline uint64_t HashOfText(std::string_view text) { return std::hash<std::string_view>()(text); }

class SeenTexts {
 public:
  // Remembers it, too.
  bool IsNew(std::string_view text) { return !std::exchange(hashes_[HashOfText(text) >> 1], true); }

  size_t size() const { return hashes_.size(); }
  void Clear() { hashes_.Clear(); }

 private:
  FlatMap<bool> hashes_;
};

}  // namespace isoprof
