#include "store/pieces/window.h"

#include <algorithm>

#include "base/units.h"
#include "store/file/reader.h"
#include "store/pieces/time_cut.h"

namespace isoprof {

WindowCopy::WindowCopy(std::vector<SharedBytes> segments, int64_t from_ns, int64_t to_ns)
    : segments_(std::move(segments)),
      from_ns_(from_ns),
      to_ns_(to_ns),
      tail_(RecordingWriter::Create(segments_.emplace_back())) {}

Status WindowCopy::Replay(RecordSink& sink) const {
  TimeCut cut(from_ns_, to_ns_, sink);
  for (const SharedBytes& segment : segments_) {
    ISOPROF_ASSIGN(const auto source, OpenRecording(segment, "window", RecordingEnd::kMayBeOpen));
    ISOPROF_TRY(source->Replay(cut));
  }
  return {};
}

Window::Window(Splitter& records, int64_t length_ns, uint64_t max_bytes, WindowScratch scratch)
    : records_(records),
      length_ns_(length_ns),
      max_bytes_(max_bytes),
      scratch_(std::move(scratch)) {
  Open();
}

Window::~Window() { records_.Remove(*writer_); }

void Window::Open() {
  segments_.push_back({records_.StartPiece()});
  writer_ = RecordingWriter::Create(*this);
  records_.Add(*writer_);
}

Status Window::Write(std::string_view bytes) {
  bytes_ += bytes.size();
  if (scratch_.make && bytes_ > scratch_.memory_bytes && Spill(bytes).ok()) return {};
  spill_.reset();
  return segments_.back().bytes.Write(bytes);
}

Status Window::Spill(std::string_view bytes) {
  if (!spill_ || spill_size_ > max_bytes_ / 16) {
    ISOPROF_ASSIGN(spill_, scratch_.make());
    spill_size_ = 0;
  }
  ISOPROF_TRY(spill_->Write(bytes));
  segments_.back().bytes.Append(spill_, spill_size_, bytes.size());
  spill_size_ += bytes.size();
  return {};
}

bool Window::WantsNewSegment() const {
  // Each segment has its addresses named anew, so they are few.
  const int64_t segment_ns = std::clamp(length_ns_ / 2, 500 * kMillisecond, 60 * kSecond);
  return records_.now_ns() - segments_.back().start.time_ns >= segment_ns ||
         segments_.back().bytes.size() > max_bytes_ / 8;
}

Status Window::StartSegment() {
  ISOPROF_TRY(writer_->Finish());
  records_.Remove(*writer_);
  Open();
  while (segments_.size() > 1 && (segments_[1].start.time_ns <= records_.now_ns() - length_ns_ ||
                                  bytes_ > max_bytes_ - max_bytes_ / 8)) {
    bytes_ -= segments_.front().bytes.size();
    segments_.pop_front();
  }
  return {};
}

std::unique_ptr<WindowCopy> Window::Copy() {
  const Status flushed = writer_->Flush();
  const int64_t wanted_ns = records_.now_ns() - length_ns_;
  auto first = segments_.begin();
  while (first + 1 != segments_.end() && first[1].start.time_ns <= wanted_ns) ++first;
  std::vector<SharedBytes> bytes;
  for (auto segment = first; segment != segments_.end(); ++segment) bytes.push_back(segment->bytes);

  PieceStart start = first->start;
  const bool is_short = start.time_ns != 0 && start.time_ns > wanted_ns;
  start.time_ns = std::max(start.time_ns, wanted_ns);
  auto copy = std::make_unique<WindowCopy>(std::move(bytes), start.time_ns, records_.now_ns());
  records_.SendFacts(start, copy->tail());
  if (!flushed.ok())
    copy->tail().OnNote("the newest records are missing: " + flushed.error().message);
  if (is_short) {
    copy->tail().OnNote("only the last " + FormatDuration(records_.now_ns() - start.time_ns) +
                        " fit in " + FormatSize(max_bytes_) +
                        "; lower --rate, or switch streams off");
  }
  return copy;
}

}  // namespace isoprof
