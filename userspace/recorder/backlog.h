// What has happened to one target and cannot be applied yet, in order. An event waits here when it
// needs an errand, such as the reading of a file, and so do all the events after it.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "model/capture.h"
#include "recorder/address_space.h"
#include "recorder/system.h"

namespace isoprof {

// A capture with its own copy of the bytes.
struct HeldCapture {
  explicit HeldCapture(const Capture& original);
  HeldCapture(HeldCapture&&) = default;

  std::vector<uint64_t> words;
  Capture capture;
};

struct ThreadChange {
  enum class Kind : uint8_t { kStart, kRename, kExit };

  Kind kind;
  uint32_t tid = 0;
  uint32_t creator = 0;
  std::string name;
  int64_t time_ns = 0;  // it happened by then
};

struct FreedBlock {
  uint64_t block = 0;
  int64_t time_ns = 0;
};

// The process is being read from the system.
struct Resyncing {
  std::shared_ptr<Pending<ProcessState>> state;  // null if the process is known to have gone
  // The changes between these times may have been lost. The second is 0 if none were.
  int64_t from_ns = 0;
  int64_t lost_until_ns = 0;
  bool wants_mappings = true;
};

class Backlog {
 public:
  using Event = std::variant<HeldCapture, std::shared_ptr<const MappedCode>, ThreadChange,
                             FreedBlock, Resyncing>;

  // `total_bytes` counts what all backlogs hold.
  explicit Backlog(size_t& total_bytes) : total_bytes_(total_bytes) {}
  Backlog(const Backlog&) = delete;
  ~Backlog() { total_bytes_ -= bytes_; }

  bool empty() const { return events_.empty(); }
  size_t bytes() const { return bytes_; }
  std::list<Event>& events() { return events_; }
  const std::list<Event>& events() const { return events_; }
  // Of the oldest capture, or `otherwise` if it holds none.
  int64_t OldestCaptureTime(int64_t otherwise) const;

  void Push(Event event);
  void Pop();
  void TakeAllOf(Backlog& other);

 private:
  size_t& total_bytes_;
  size_t bytes_ = 0;
  std::list<Event> events_;
};

}  // namespace isoprof
