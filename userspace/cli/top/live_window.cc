#include "cli/top/live_window.h"

#include <utility>

#include "base/attempt.h"
#include "compat/background_job.h"
#include "compat/clock.h"
#include "store/memory/event_buffer.h"
#include "store/pieces/late_names.h"
#include "store/pieces/window.h"

namespace isoprof {
namespace {

// The first copy is early, and waits less for its names.
constexpr int64_t kFirstCopy = 400 * kMillisecond;
constexpr int64_t kFirstPatience = 200 * kMillisecond;
constexpr int64_t kCopyInterval = kSecond;
constexpr int64_t kCopyPatience = 700 * kMillisecond;

class LiveWindow final : public RunFiles {
 public:
  LiveWindow(int64_t length_ns, Feed& feed, std::unique_ptr<Display> display)
      : feed_(feed), display_(std::move(display)), window_(records_, length_ns) {}
  ~LiveWindow() override { feed_.Put({.is_last = true}); }

  RecordSink& sink() override { return records_; }

  Status Tend(Recorder& recorder) override {
    const int64_t now_ns = MonotonicNow();
    // The first call comes before a command has started, which may yet fail.
    if (due_ns_ == 0) return due_ns_ = now_ns + kFirstCopy, Status();
    if (!showing_.has_started()) ISOPROF_TRY(showing_.Start());
    if (copy_ && (has_names_() || now_ns >= given_up_ns_)) ISOPROF_TRY(HandOver(false));
    if (copy_ || now_ns < due_ns_) return {};
    due_ns_ = now_ns + kCopyInterval;
    given_up_ns_ = now_ns + (has_names_ ? kCopyPatience : kFirstPatience);
    EventBuffer open_spans;
    has_names_ = recorder.Checkpoint(open_spans);
    copy_ = window_.Copy();
    open_spans.ForEach([&](const Event& span) { copy_->tail().OnEvent(span); });
    late_names_ = std::make_unique<LateNames>(records_.newest_location(), copy_->tail());
    records_.Add(*late_names_);
    if (!window_.WantsNewSegment()) return {};
    ISOPROF_TRY(window_.StartSegment());
    recorder.Forget();
    return {};
  }

  int64_t deadline_ns() const override {
    return copy_ || !showing_.has_started() ? MonotonicNow() + 50 * kMillisecond : due_ns_;
  }

  bool AskForSnapshot(const std::string&) override { return true; }

  Status Finish(const std::string&) override {
    StopAwaiting();
    copy_ = window_.Copy();
    ISOPROF_TRY(HandOver(true));
    has_ended_ = true;
    return showing_.Finish();
  }

  std::string Salvage(const Error&) override {
    feed_.Put({.is_last = true});
    if (!has_ended_ && showing_.has_started()) (void)showing_.Finish();
    return {};
  }

 private:
  void StopAwaiting() {
    if (late_names_) records_.Remove(*late_names_);
    late_names_.reset();
  }

  Status HandOver(bool is_last) {
    StopAwaiting();
    ISOPROF_TRY(copy_->Close());
    feed_.Put({std::move(copy_), is_last});
    return {};
  }

  Status Show() {
    Status shown = Attempt([this] { return display_->Run(feed_); });
    if (!feed_.Take({}).is_last) feed_.Leave();
    return shown;
  }

  Feed& feed_;
  const std::unique_ptr<Display> display_;
  Splitter records_;
  Window window_;
  std::unique_ptr<WindowCopy> copy_;  // while it waits for its names
  std::unique_ptr<LateNames> late_names_;
  std::function<bool()> has_names_;
  int64_t due_ns_ = 0;
  int64_t given_up_ns_ = 0;
  bool has_ended_ = false;
  BackgroundJob showing_{[this] { return Show(); }};
};

}  // namespace

std::unique_ptr<RunFiles> MakeLiveWindow(int64_t length_ns, Feed& feed,
                                         std::unique_ptr<Display> display) {
  return std::make_unique<LiveWindow>(length_ns, feed, std::move(display));
}

}  // namespace isoprof
