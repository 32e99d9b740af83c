// Follow the region's tables of generated code and of isolates, and say what has changed in them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "runtimes/code_logs/code_log.h"
#include "runtimes/region/region_view.h"

namespace isoprof {

class CodeReader {
 public:
  struct Change {
    uint64_t ticks;
    uint64_t start;
    uint64_t size;  // 0 for a removal
    std::string_view name;
    std::string_view file;
    std::vector<CodeLine> lines;  // by offset
  };
  using Visitor = std::function<void(const Change&)>;

  // The first call gives all the code that there is.
  void Read(const RegionView& region, const Visitor& visit);

 private:
  struct Seen {
    uint64_t serial = 0;
    uint64_t live_at = 0;  // its start, until its removal is reported
  };

  void Look(const RegionView& region, size_t index, const Visitor& visit);
  // What the code's pieces hold. It is empty if it has none, or one has been reused.
  std::string SourceOf(const RegionView& region, const isoprof_code_entry& code, size_t index);

  std::optional<uint64_t> next_change_;
  std::vector<Seen> seen_;
  std::vector<std::pair<size_t, uint64_t>> users_;  // by piece, the index and serial of its code
};

class IdleReader {
 public:
  // Calls `visit(handle, ticks)` for each isolate that was idle since the last call.
  void Read(const RegionView& region, const std::function<void(uint64_t, uint64_t)>& visit);

 private:
  struct Seen {
    uint64_t handle = 0;
    uint64_t idle_ticks = 0;
  };

  std::vector<Seen> seen_;
};

}  // namespace isoprof
