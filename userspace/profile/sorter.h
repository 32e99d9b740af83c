// A stable sort of byte strings by time, in bounded memory. Items leave as soon as the caller knows
// that no earlier one can come. If too many have to wait, sorted runs go to a scratch store, and
// are merged at the end.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/jobs.h"
#include "base/result.h"

namespace isoprof {

class Sorter {
 public:
  // Without `scratch`, everything stays in memory. With all `cores`, `visit` is called on other
  // threads, one at a time.
  Sorter(std::function<void(std::string_view)> visit, ScratchFactory scratch, Cores cores)
      : visit_(std::move(visit)),
        make_scratch_(std::move(scratch)),
        cores_(cores),
        visits_(cores) {}

  // `append` adds the item to the string that it is given. Of two items with the same time, the
  // longer comes first. An error waits for Finish.
  template <typename Append>
  void Add(int64_t time_ns, int64_t duration_ns, Append append) {
    if (!status_.ok()) return;
    const size_t position = waiting_.items.size();
    append(waiting_.items);
    waiting_.entries.push_back({time_ns, duration_ns, position, waiting_.items.size() - position});
    if (waiting_.size() >= kMemory && make_scratch_) status_ = Spill();
  }
  // No item that is yet to come is earlier than `time_ns`. Returns whether all that are earlier
  // have left.
  bool Release(int64_t time_ns);
  // Call once, after the last Add.
  Status Finish();

 private:
  static constexpr size_t kMemory = size_t{24} << 20;

  struct Entry {
    int64_t time_ns;
    int64_t duration_ns;
    uint64_t position;  // among the items; in the merge, the number of the run
    uint64_t size;

    bool operator<(const Entry& other) const {
      return time_ns != other.time_ns           ? time_ns < other.time_ns
             : duration_ns != other.duration_ns ? duration_ns > other.duration_ns
                                                : position < other.position;
    }
  };
  struct Batch {
    std::vector<Entry> entries;
    std::string items;

    size_t size() const { return items.size() + entries.size() * sizeof(Entry); }
    void Add(Entry entry, std::string_view item);
    std::string_view ItemOf(const Entry& entry) const {
      return {items.data() + entry.position, static_cast<size_t>(entry.size)};
    }
  };
  class RunReader;

  void SortWaiting();
  // Visits the first `count` of those that wait.
  Status Deliver(size_t count);
  Status Spill();
  Status Merge();

  const std::function<void(std::string_view)> visit_;
  const ScratchFactory make_scratch_;
  const Cores cores_;
  Batch waiting_;
  size_t sorted_ = 0;  // of those
  Batch leaving_;
  std::unique_ptr<ByteStore> scratch_;
  std::vector<uint64_t> run_bounds_ = {0};
  Status status_;
  Jobs<Status> visits_;  // of `leaving_`
};

}  // namespace isoprof
