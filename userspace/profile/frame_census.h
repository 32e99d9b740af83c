// Counts the frames of a recording's samples, and says where those without a name lie. A frame is
// a call on the stack: inlined calls and markers such as [truncated] are none.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/records.h"

namespace isoprof {

struct UnnamedFrames {
  std::string where;  // a module's path, or words such as "generated code under libjvm.so"
  std::string why;    // with the cure
  uint64_t frames = 0;
};

struct FrameCounts {
  uint64_t frames = 0;
  uint64_t named = 0;
  std::vector<UnnamedFrames> unnamed;  // the most first
};

class FrameCensus {
 public:
  // One frame of a tree of stacks.
  struct Node {
    uint32_t caller = 0;  // an earlier node, or 0
    uint32_t place = 0;   // from Place()
    uint64_t samples = 0;
  };
  static constexpr uint32_t kNoFrame = 0;

  // A number for all the frames that are alike in this.
  uint32_t Place(FrameKind kind, std::string_view module, bool is_named);
  // Node 0 is ignored. It may be called for any number of trees.
  void Count(std::vector<Node> tree);
  FrameCounts Totals() const;

 private:
  struct Kind {
    FrameKind kind = FrameKind::kMarker;
    std::string module;
    bool is_named = false;

    bool operator<(const Kind& other) const;
  };

  std::vector<Kind> places_ = std::vector<Kind>(1);
  std::map<Kind, uint32_t> index_;
  // By place, and for generated code also by the place of the nearest caller in a module.
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> unnamed_;
  uint64_t frames_ = 0;
};

}  // namespace isoprof
