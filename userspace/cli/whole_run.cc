// The usual destination: one recording, appended to as the run goes.
#include "cli/destination.h"
#include "cli/messages.h"
#include "cli/pace.h"
#include "cli/record_summary.h"

namespace isoprof {
namespace {

class WholeRunFiles final : public Destination {
 public:
  WholeRunFiles(const RecordArguments& arguments, std::unique_ptr<RecordOutputs> outputs)
      : arguments_(arguments), outputs_(std::move(outputs)) {}

  RecordSink& sink() override { return outputs_->writer(); }

  // The first flush finds a disk that is already full.
  Status Tend(Recorder&) override { return flush_.IsDue() ? outputs_->writer().Flush() : Status(); }

  void AskForSnapshot(const std::string& why) override {
    Say("no snapshot for " + why + ": that takes --keep-last or --rotate");
  }

  Status Finish(const std::string&) override {
    Pace live_line(kLiveLineInterval, kLiveLineInterval);
    const auto progress = [&](double share) {
      if (arguments_.quiet || !live_line.IsDue()) return;
      ShowLiveLine("isoprof: writing, " + FormatShare(share, 1) + " (a second Ctrl-C aborts)");
    };
    ISOPROF_ASSIGN(const Written written, outputs_->Commit(arguments_.export_options, progress));
    if (!arguments_.quiet) Say(Summarize(written, arguments_.sampling.registered_only));
    return {};
  }

  void Keep() override { outputs_->KeepRecording(); }
  std::string WhereTheRecordingIs() const override { return outputs_->WhereTheRecordingIs(); }
  bool has_failed() const override { return false; }

 private:
  const RecordArguments& arguments_;
  const std::unique_ptr<RecordOutputs> outputs_;
  Pace flush_{kFlushInterval};
};

}  // namespace

MadeDestination WholeRun(const RecordArguments& arguments, const std::optional<User>& owner) {
  ISOPROF_ASSIGN(auto outputs, RecordOutputs::Create(arguments.outputs, owner));
  return std::make_unique<WholeRunFiles>(arguments, std::move(outputs));
}

}  // namespace isoprof
