// Reads a CodeSourceMap, which says for each instruction of a piece of code which functions are
// inlined there, and where each is in its source.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace isoprof::dart {

struct Position {
  int32_t function = 0;  // its number among the code's inlined functions; 0 is the code's own
  int32_t offset = 0;    // in the source; negative if the instruction has no place there
};

struct Positions {
  std::vector<Position> calls;  // the outermost first; empty if the map is not valid
  uint64_t end = 0;             // of the instructions that they hold for
};

// Past the map's end, it gives those of the last instructions.
Positions PositionsAt(std::string_view map, uint64_t pc_offset);

}  // namespace isoprof::dart
