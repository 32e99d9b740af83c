// One set of files a period. Each record goes to the period in which it arrives, so none is missed
// or written twice.
#include <utility>

#include "outputs/destinations/pieces.h"
#include "outputs/files/numbering.h"

namespace isoprof {
namespace {

class RotatingFiles final : public RunFiles {
 public:
  RotatingFiles(int64_t period_ns, Numbering numbering, const RunFilesOptions& options,
                RunListener& listener)
      : period_ns_(period_ns),
        duration_ns_(options.duration_ns.value_or(INT64_MAX)),
        listener_(listener),
        numbering_(std::move(numbering)),
        pieces_(records_, options.counts_totals, listener) {}

  Status Open() {
    ISOPROF_ASSIGN(current_, numbering_.Next());
    records_.Add(current_->writer());
    return {};
  }

  RecordSink& sink() override { return records_; }

  Status Tend(Recorder& recorder) override {
    // If writing cannot keep up, the period grows.
    constexpr size_t kMostUnwritten = 4;
    pieces_.Tend();
    const int64_t now_ns = MonotonicNow();
    const bool is_first = due_ns_ == 0;
    if (is_first) due_ns_ = (first_ns_ = now_ns) + period_ns_;
    // A period that would begin as the run ends would be an empty file, in place of one with
    // samples.
    const bool is_due = now_ns >= due_ns_ && due_ns_ - first_ns_ < duration_ns_;
    if ((is_due || !why_.empty()) && pieces_.unwritten() < kMostUnwritten) {
      while (due_ns_ <= now_ns) due_ns_ += period_ns_;
      if (const Status rotated = Rotate(recorder); !rotated.ok()) {
        why_.clear();
        listener_.OnProblem(rotated.error(), "; this period goes on");
      }
    }
    if (is_broken_ || !current_->IsFlushDue()) return {};
    // So that what a crash leaves knows when it was recorded.
    records_.SendFacts(start_, current_->writer());
    Status flushed = current_->writer().Flush();
    if (std::exchange(is_new_, false)) listener_.OnRecordingIsAt(current_->WhereItIs());
    if (flushed.ok() || is_first) return flushed;
    // The disk may have room for the next period.
    is_broken_ = true;
    listener_.OnProblem(flushed.error(), "; the rest of this period is lost");
    return {};
  }

  int64_t deadline_ns() const override { return due_ns_ > MonotonicNow() ? due_ns_ : INT64_MAX; }

  bool AskForSnapshot(const std::string& why) override {
    why_ = why;
    return true;
  }

  Status Finish(const std::string&) override {
    EndPeriod(nullptr);
    pieces_.Finish();
    return {};
  }

  std::string Salvage(const Error& cause) override {
    pieces_.Finish();
    return current_ ? current_->Keep(cause) : std::string();
  }

 private:
  Status Rotate(Recorder& recorder) {
    ISOPROF_ASSIGN(auto next, numbering_.Next());
    EndPeriod(recorder.Checkpoint(records_));
    pieces_.AwaitNames();
    start_ = records_.StartPiece();
    records_.CutSpansAt(start_.time_ns);
    records_.Add(next->writer());
    current_ = std::move(next);
    is_new_ = true;
    is_broken_ = false;
    recorder.Forget();
    return {};
  }

  void EndPeriod(std::function<bool()> has_names) {
    records_.Remove(current_->writer());
    records_.SendFacts(start_, current_->writer());
    EndedPiece& piece = pieces_.Add();
    piece = {std::move(current_), nullptr, std::exchange(why_, {}), std::move(has_names)};
  }

  const int64_t period_ns_;
  const int64_t duration_ns_;
  RunListener& listener_;
  Numbering numbering_;
  Splitter records_;
  Pieces pieces_;
  std::unique_ptr<LiveRecording> current_;
  PieceStart start_;
  int64_t first_ns_ = 0;
  int64_t due_ns_ = 0;
  bool is_new_ = true;  // the listener has yet to hear of this period's file
  bool is_broken_ = false;
  std::string why_;  // the period ends early
};

}  // namespace

MadeRunFiles Rotation(int64_t period_ns, const RunFilesOptions& options, RunListener& listener) {
  ISOPROF_ASSIGN(Numbering numbering, Numbering::Start(options.paths, options.output));
  auto files = std::make_unique<RotatingFiles>(period_ns, std::move(numbering), options, listener);
  ISOPROF_TRY(files->Open());
  return std::unique_ptr<RunFiles>(std::move(files));
}

}  // namespace isoprof
