#include "outputs/destinations/run_files.h"

#include "base/attempt.h"
#include "store/file/reader.h"

namespace isoprof {

Result<Written> CommitRun(LiveRecording& recording, bool counts_totals,
                          const std::function<void(double)>& progress) {
  ISOPROF_TRY(recording.writer().Finish());
  // The count comes first, so that an abort meanwhile finds the recording where it was promised.
  Result<RunTotals> totals = Attempt([&]() -> Result<RunTotals> {
    if (!counts_totals) return RunTotals();
    ISOPROF_ASSIGN(const auto source, OpenRecording(recording.file(), recording.file().path()));
    return CountTotals(*source);
  });
  ISOPROF_TRY(recording.Commit(progress));
  if (!totals.ok()) return Error{"cannot make the summary: " + totals.error().message};
  return Written{recording.outputs().list(), recording.outputs().warnings(), std::move(*totals)};
}

}  // namespace isoprof
