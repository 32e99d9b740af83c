// A stable sort of byte strings by time, in bounded memory: sorted runs go to a scratch store, and
// are merged in one pass.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"

namespace isoprof {

class Sorter {
 public:
  // Without `scratch`, everything stays in memory.
  explicit Sorter(ScratchFactory scratch, size_t memory = size_t{24} << 20)
      : make_scratch_(std::move(scratch)), memory_(memory) {}

  // Of two items with the same time, the longer comes first. An error waits for Drain.
  void Add(int64_t time_ns, int64_t duration_ns, std::string_view item);
  // Call once, after the last Add.
  Status Drain(const std::function<void(std::string_view)>& visit);

 private:
  struct Entry {
    int64_t time_ns;
    int64_t duration_ns;
    uint64_t position;  // in `items_`; in the merge, the number of the run
    uint64_t size;

    bool operator<(const Entry& other) const;
  };
  class RunReader;

  Status Spill();
  Status Merge(const std::function<void(std::string_view)>& visit);

  ScratchFactory make_scratch_;
  size_t memory_;
  std::vector<Entry> entries_;
  std::string items_;
  std::unique_ptr<ByteStore> scratch_;
  std::vector<uint64_t> run_bounds_ = {0};
  Status status_;
};

}  // namespace isoprof
