// The newest stretch of a recording, compressed, in bounded memory. It is a queue of segments, each
// a recording that defines all that it uses, so the oldest can be dropped whole.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "store/file/writer.h"
#include "store/pieces/shared_bytes.h"
#include "store/pieces/splitter.h"

namespace isoprof {

constexpr uint64_t kMaxWindowBytes = uint64_t{256} << 20;

// What a window held at one moment. It takes further records until it is closed, and after that
// any one thread may replay it.
class WindowCopy final : public RecordSource {
 public:
  WindowCopy(std::vector<SharedBytes> segments, int64_t from_ns, int64_t to_ns);

  RecordSink& tail() { return *tail_; }
  Status Close() { return tail_->Finish(); }

  // The oldest segment reaches back further than these.
  int64_t from_ns() const { return from_ns_; }
  int64_t to_ns() const { return to_ns_; }

  Status Replay(RecordSink& sink) const override;

 private:
  std::vector<SharedBytes> segments_;
  const int64_t from_ns_;
  const int64_t to_ns_;
  std::unique_ptr<RecordingWriter> tail_;
};

class Window {
 public:
  Window(Splitter& records, int64_t length_ns, uint64_t max_bytes = kMaxWindowBytes);
  Window(const Window&) = delete;
  ~Window();

  bool WantsNewSegment() const;
  // The maker of the records must forget its definitions right after this.
  Status StartSegment();

  // With the facts of its time.
  Result<std::unique_ptr<WindowCopy>> Copy();

 private:
  struct Segment {
    PieceStart start;
    SharedBytes bytes;
  };

  void Open();
  uint64_t Bytes() const;

  Splitter& records_;
  const int64_t length_ns_;
  const uint64_t max_bytes_;
  std::deque<Segment> segments_;
  std::unique_ptr<RecordingWriter> writer_;  // of the last
};

}  // namespace isoprof
