// Where the records of a `record` run go: into one set of files, or into numbered ones as it runs.
// The recorder's thread makes every call, and gets every call of the listener.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "outputs/files/live_recording.h"
#include "outputs/files/run_totals.h"
#include "recorder/drive.h"

namespace isoprof {

// One set of files that is complete.
struct Written {
  std::vector<Output> outputs;
  std::vector<std::string> warnings;
  RunTotals totals;  // if the options ask for them
  bool is_last = true;
  std::string why;  // a piece ended; may be empty
};

// Hears what the user should be told.
class RunListener {
 public:
  virtual ~RunListener() = default;

  // `share` is from 0 to 1.
  virtual void OnWriting(double share) = 0;
  virtual void OnWritten(const Written& written) = 0;
  // Something has failed that does not end the run. `more` follows the message, and may be empty.
  virtual void OnProblem(const Error& error, std::string_view more) noexcept = 0;
  // A sentence on what the user would be left with if the process ended now.
  virtual void OnRecordingIsAt(const std::string& where) = 0;
};

struct RunFilesOptions {
  std::vector<std::string> paths;
  OutputOptions output;
  bool counts_totals = true;
  std::optional<int64_t> duration_ns = {};  // of the run, if it is known
};

class RunFiles : public Destination {
 public:
  // `why` is for people. Returns false if these files have no snapshots.
  virtual bool AskForSnapshot(const std::string& why) = 0;

  // For these two, the recorder is gone.
  virtual Status Finish(const std::string& why) = 0;
  // Follows a failure of the recording or of Finish(). Saves what it can, and returns a sentence on
  // where that is, which may be empty.
  virtual std::string Salvage(const Error& cause) = 0;
};

// Each refuses outputs that could not be written. `listener` must outlive the result.
using MadeRunFiles = Result<std::unique_ptr<RunFiles>>;
MadeRunFiles WholeRun(const RunFilesOptions& options, RunListener& listener);
MadeRunFiles KeepLast(int64_t length_ns, const RunFilesOptions& options, RunListener& listener);
MadeRunFiles Rotation(int64_t period_ns, const RunFilesOptions& options, RunListener& listener);

// The last step of each of them. It takes as long as the recording is large.
Result<Written> CommitRun(LiveRecording& recording, bool counts_totals,
                          const std::function<void(double)>& progress = {});

}  // namespace isoprof
