// Where the records of a `record` run go: into one set of files, or into numbered ones as it runs.
// The recorder's thread makes every call.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/record_command.h"
#include "compat/user.h"
#include "recorder/recorder.h"

namespace isoprof {

class Destination {
 public:
  virtual ~Destination() = default;

  virtual RecordSink& sink() = 0;
  // Once sampling has started, and then after each of the recorder's rounds.
  virtual Status Tend(Recorder& recorder) = 0;
  // `why` is for people.
  virtual void AskForSnapshot(const std::string& why) = 0;
  // The recorder has finished, and is gone.
  virtual Status Finish(const std::string& why) = 0;

  // After a failure, leaves what was recorded for the user.
  virtual void Keep() = 0;
  // A sentence; may be empty.
  virtual std::string WhereTheRecordingIs() const = 0;
  // Whether something went wrong that was said, and did not end the run.
  virtual bool has_failed() const = 0;
};

// Each refuses outputs that could not be written. Both arguments must outlive the result.
using MadeDestination = Result<std::unique_ptr<Destination>>;
MadeDestination WholeRun(const RecordArguments& arguments, const std::optional<User>& owner);
MadeDestination KeepLast(const RecordArguments& arguments, const std::optional<User>& owner);
MadeDestination Rotation(const RecordArguments& arguments, const std::optional<User>& owner);

}  // namespace isoprof
