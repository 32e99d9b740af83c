#include "cli/record/record_voice.h"

#include "base/attempt.h"
#include "cli/record/record_summary.h"
#include "cli/shared/messages.h"
#include "compat/stop_signals.h"
#include "compat/terminal.h"

namespace isoprof {

void RecordVoice::Show(std::string_view live_line) const {
  if (!arguments_.quiet) ShowLiveLine(live_line);
}

void RecordVoice::Tell(std::string_view text) const {
  if (!arguments_.quiet) Say(text);
}

void RecordVoice::OnWriting(double share) {
  if (!writing_line_) writing_line_.emplace(kLiveLineInterval, kLiveLineInterval);
  if (writing_line_->IsDue())
    Show("isoprof: writing, " + FormatShare(share, 1) + " (a second Ctrl-C aborts)");
}

void RecordVoice::OnWritten(const Written& written) {
  if (arguments_.quiet) return;
  Say(written.is_last ? Summarize(written, arguments_.sampling) : SummarizeBriefly(written));
}

void RecordVoice::OnProblem(const Error& error, std::string_view more) noexcept {
  has_failed_ = true;
  if (!Attempt([&] { Say(error.message + std::string(more)); }).ok())
    WriteText(stderr, "isoprof: out of memory\n");
}

void RecordVoice::OnRecordingIsAt(const std::string& where) {
  SetAbortMessage("\nisoprof: aborted. " + where + "\n");
}

}  // namespace isoprof
