// The usual destination: one recording, appended to as the run goes.
#include <utility>

#include "outputs/destinations/run_files.h"

namespace isoprof {
namespace {

class WholeRunFiles final : public RunFiles {
 public:
  WholeRunFiles(std::unique_ptr<LiveRecording> recording, bool counts_totals, RunListener& listener)
      : recording_(std::move(recording)), counts_totals_(counts_totals), listener_(listener) {}

  RecordSink& sink() override { return recording_->writer(); }

  // The first flush finds a disk that is already full.
  Status Tend(Recorder&) override {
    if (!recording_->IsFlushDue()) return {};
    ISOPROF_TRY(recording_->writer().Flush());
    if (!std::exchange(has_begun_, true)) listener_.OnRecordingIsAt(recording_->WhereItIs());
    return {};
  }

  bool AskForSnapshot(const std::string&) override { return false; }

  Status Finish(const std::string&) override {
    const auto progress = [this](double share) { listener_.OnWriting(share); };
    ISOPROF_ASSIGN(const Written written, CommitRun(*recording_, counts_totals_, progress));
    listener_.OnWritten(written);
    return {};
  }

  std::string Salvage(const Error& cause) override { return recording_->Keep(cause); }

 private:
  const std::unique_ptr<LiveRecording> recording_;
  const bool counts_totals_;
  RunListener& listener_;
  bool has_begun_ = false;
};

}  // namespace

MadeRunFiles WholeRun(const RunFilesOptions& options, RunListener& listener) {
  ISOPROF_ASSIGN(Outputs outputs, Outputs::Plan(options.paths, options.output));
  ISOPROF_ASSIGN(auto recording, LiveRecording::Create(std::move(outputs)));
  return std::make_unique<WholeRunFiles>(std::move(recording), options.counts_totals, listener);
}

}  // namespace isoprof
