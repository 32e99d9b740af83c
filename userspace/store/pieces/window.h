// The newest stretch of a recording, compressed, in a bounded number of bytes. It is a queue of
// segments, each a recording that defines all that it uses, so the oldest can be dropped whole.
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

struct WindowScratch {
  // What does not fit in `memory_bytes` goes to stores from here, unless they fail.
  ScratchFactory make;
  uint64_t memory_bytes = uint64_t{16} << 20;
};

// What a window held at one moment. It takes further records until it is closed, and after that
// any one thread may replay it.
class WindowCopy final : public RecordSource {
 public:
  WindowCopy(std::vector<SharedBytes> segments, int64_t from_ns, int64_t to_ns);

  RecordSink& tail() { return *tail_; }
  Status Close() { return tail_->Finish(); }

  // Sends what happened between its two times. The oldest segment reaches back further, and its
  // definitions and notes are all sent.
  Status Replay(RecordSink& sink) const override;

 private:
  std::vector<SharedBytes> segments_;
  const int64_t from_ns_;
  const int64_t to_ns_;
  std::unique_ptr<RecordingWriter> tail_;
};

class Window final : private ByteSink {
 public:
  Window(Splitter& records, int64_t length_ns, uint64_t max_bytes = kMaxWindowBytes,
         WindowScratch scratch = {});
  Window(const Window&) = delete;
  ~Window() override;

  bool WantsNewSegment() const;
  // The maker of the records must forget its definitions right after this.
  Status StartSegment();

  // With the facts of its time. If memory has run out for the newest records, it says so in a note.
  std::unique_ptr<WindowCopy> Copy();

 private:
  struct Segment {
    PieceStart start;
    SharedBytes bytes;
  };

  void Open();
  Status Write(std::string_view bytes) override;
  Status Spill(std::string_view bytes);

  Splitter& records_;
  const int64_t length_ns_;
  const uint64_t max_bytes_;
  const WindowScratch scratch_;
  std::shared_ptr<ByteStore> spill_;  // freed with the last segment that has bytes in it
  uint64_t spill_size_ = 0;
  std::deque<Segment> segments_;
  uint64_t bytes_ = 0;                       // of all segments
  std::unique_ptr<RecordingWriter> writer_;  // of the last
};

}  // namespace isoprof
