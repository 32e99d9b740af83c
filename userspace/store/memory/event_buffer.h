// The newest events, with their text and arguments, in a bounded number of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "model/record_sink.h"

namespace isoprof {

// Copies of a buffer share what their events point to, which never changes.
class EventBuffer final : public RecordSink {
 public:
  explicit EventBuffer(size_t max_bytes = SIZE_MAX) : max_bytes_(max_bytes) {}

  void OnEvent(const Event& event) override;

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const Kept& kept : events_) visit(kept.event);
  }
  size_t size() const { return events_.size(); }
  uint64_t evicted() const { return evicted_; }

 private:
  struct Owned {
    std::string text;
    std::vector<Argument> arguments;
  };
  struct Kept {
    size_t Bytes() const;

    Event event;
    std::shared_ptr<const Owned> owned;
  };

  size_t max_bytes_;
  size_t bytes_ = 0;
  uint64_t evicted_ = 0;
  std::deque<Kept> events_;
};

}  // namespace isoprof
