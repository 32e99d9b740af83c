// A recording that is appended to as a run goes, and from which the run's outputs are made at the
// end. One thread uses it at a time.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/units.h"
#include "compat/pace.h"
#include "outputs/files/outputs.h"
#include "store/file/writer.h"

namespace isoprof {

class LiveRecording {
 public:
  // Refuses any output that could not be written later. The recording is the first output that is
  // a .isoprof, or else a file beside the first output. With no outputs it has no name.
  static Result<std::unique_ptr<LiveRecording>> Create(Outputs outputs);

  explicit LiveRecording(Outputs outputs) : outputs_(std::move(outputs)) {}
  // Removes the recording, unless it has become an output or was kept.
  ~LiveRecording();

  RecordingWriter& writer() { return *writer_; }
  // It can be read for as long as this lives.
  const File& file() const { return named_ ? named_->file() : *nameless_; }
  const Outputs& outputs() const { return outputs_; }

  // True at first, and then twice a second, which bounds what a crash loses.
  bool IsFlushDue() { return flush_.IsDue(); }

  // Ends the recording and writes the outputs. Only formats other than .isoprof take a Profile, and
  // so memory that grows with the recording's stacks. `progress` hears of that work.
  Status Commit(const std::function<void(double)>& progress = {});

  // After a failure: leaves the recording for the user with a note of the cause, or removes it if
  // it holds nothing. Returns WhereItIs().
  std::string Keep(const Error& cause);
  // A sentence, which promises a file only if that opens. It is empty for a file without a name.
  std::string WhereItIs() const;

 private:
  Status Open();

  Outputs outputs_;
  std::unique_ptr<OutputFile> named_;
  std::optional<File> nameless_;
  std::unique_ptr<RecordingWriter> writer_;
  Pace flush_{500 * kMillisecond};
  bool is_committed_ = false;
};

}  // namespace isoprof
