#include "recorder/backlog.h"

#include <algorithm>
#include <utility>

namespace isoprof {
namespace {

// Copies `part` to `to`, makes it a view of the copy, and returns the first free word.
template <typename T>
uint64_t* MoveView(std::span<const T>& part, uint64_t* to) {
  T* copy = reinterpret_cast<T*>(to);
  std::copy(part.begin(), part.end(), copy);
  part = {copy, part.size()};
  return to + (part.size_bytes() + 7) / 8;
}

size_t BytesOf(const Backlog::Event& event) {
  if (const auto* code = std::get_if<std::shared_ptr<const MappedCode>>(&event))
    return sizeof event + sizeof **code + (*code)->mapping.path.size();
  const auto* held = std::get_if<HeldCapture>(&event);
  return sizeof event + (held ? held->words.size() * sizeof(uint64_t) : 0);
}

}  // namespace

HeldCapture::HeldCapture(const Capture& original)
    : words((original.stack.size() + 7 + original.kernel_frames.size_bytes() +
             original.interpreter_frames.size_bytes() + original.findings.size_bytes()) /
            8),
      capture(original) {
  uint64_t* free = MoveView(capture.stack, words.data());
  free = MoveView(capture.kernel_frames, free);
  free = MoveView(capture.interpreter_frames, free);
  MoveView(capture.findings, free);
}

int64_t Backlog::OldestCaptureTime(int64_t otherwise) const {
  for (const Event& event : events_) {
    if (const auto* held = std::get_if<HeldCapture>(&event))
      return std::min(static_cast<int64_t>(held->capture.header.time_ns), otherwise);
  }
  return otherwise;
}

void Backlog::Push(Event event) {
  const size_t bytes = BytesOf(events_.emplace_back(std::move(event)));
  bytes_ += bytes;
  total_bytes_ += bytes;
}

void Backlog::Pop() {
  const size_t bytes = BytesOf(events_.front());
  bytes_ -= bytes;
  total_bytes_ -= bytes;
  events_.pop_front();
}

void Backlog::TakeAllOf(Backlog& other) {
  events_.splice(events_.end(), other.events_);
  bytes_ += std::exchange(other.bytes_, 0);
}

}  // namespace isoprof
