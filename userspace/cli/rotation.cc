// One set of files a period. Each record goes to the period in which it arrives, so none is missed
// or written twice.
#include "cli/destination.h"
#include "cli/pace.h"
#include "cli/pieces.h"
#include "compat/stop_signals.h"

namespace isoprof {
namespace {

class RotatingFiles final : public Destination {
 public:
  RotatingFiles(const RecordArguments& arguments, const std::optional<User>& owner)
      : period_ns_(*arguments.rotate_ns), pieces_(arguments, owner, records_) {}

  Status Open() {
    ISOPROF_ASSIGN(outputs_, pieces_.CreateOutputs());
    records_.Add(outputs_->writer());
    return {};
  }

  RecordSink& sink() override { return records_; }

  Status Tend(Recorder& recorder) override {
    // If writing cannot keep up, the period grows.
    constexpr size_t kMostUnwritten = 4;
    pieces_.Tend();
    const int64_t now_ns = MonotonicNow();
    if (due_ns_ == 0) due_ns_ = now_ns + period_ns_;
    if ((now_ns >= due_ns_ || !why_.empty()) && pieces_.unwritten() < kMostUnwritten) {
      while (due_ns_ <= now_ns) due_ns_ += period_ns_;
      if (const Status rotated = Rotate(recorder); !rotated.ok()) {
        why_.clear();
        pieces_.Fail(rotated.error().message + "; this period goes on");
      }
    }
    if (!flush_.IsDue()) return {};
    // So that what a crash leaves knows when it was recorded.
    records_.SendFacts(start_, outputs_->writer());
    const Status flushed = outputs_->writer().Flush();
    if (!std::exchange(has_begun_, true)) return flushed;
    // The disk may have room for the next period.
    if (!flushed.ok() && !std::exchange(is_broken_, true))
      pieces_.Fail(flushed.error().message + "; the rest of this period is lost");
    return {};
  }

  void AskForSnapshot(const std::string& why) override { why_ = why; }

  Status Finish(const std::string&) override {
    EndPeriod(nullptr, nullptr);
    pieces_.Finish();
    return {};
  }

  void Keep() override { outputs_->KeepRecording(); }
  std::string WhereTheRecordingIs() const override { return outputs_->WhereTheRecordingIs(); }
  bool has_failed() const override { return pieces_.has_failed(); }

 private:
  Status Rotate(Recorder& recorder) {
    ISOPROF_ASSIGN(auto next, pieces_.CreateOutputs());
    std::function<bool()> has_names = recorder.Checkpoint(records_);
    EndPeriod(std::move(next), std::move(has_names));
    start_ = records_.Here();
    is_broken_ = false;
    records_.CutSpansAt(start_.time_ns);
    records_.Add(outputs_->writer());
    recorder.Forget();
    SetAbortMessage("\nisoprof: aborted. " + WhereTheRecordingIs() + "\n");
    return {};
  }

  void EndPeriod(std::unique_ptr<RecordOutputs> next, std::function<bool()> has_names) {
    records_.Remove(outputs_->writer());
    records_.SendFacts(start_, outputs_->writer());
    pieces_.Add(std::exchange(outputs_, std::move(next)), nullptr, std::exchange(why_, {}),
                std::move(has_names));
  }

  const int64_t period_ns_;
  Splitter records_;
  Pieces pieces_;
  std::unique_ptr<RecordOutputs> outputs_;
  PieceStart start_;
  Pace flush_{kFlushInterval};
  int64_t due_ns_ = 0;
  bool has_begun_ = false;
  bool is_broken_ = false;
  std::string why_;  // the period ends early
};

}  // namespace

MadeDestination Rotation(const RecordArguments& arguments, const std::optional<User>& owner) {
  auto files = std::make_unique<RotatingFiles>(arguments, owner);
  ISOPROF_TRY(files->Open());
  return std::unique_ptr<Destination>(std::move(files));
}

}  // namespace isoprof
