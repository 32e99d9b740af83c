// The one loop of a recording, which `record` runs on its main thread and the library on a thread
// of its own. That thread drains the rings, so nothing that the loop calls may take long.
#pragma once

#include <cstdint>

#include "recorder/recorder.h"

namespace isoprof {

// Where the records go.
class Destination {
 public:
  virtual ~Destination() = default;

  // What the recorder is created with.
  virtual RecordSink& sink() = 0;
  // Called after each of the recorder's rounds. An error ends the recording.
  virtual Status Tend(Recorder& recorder) = 0;
  // When it is to be called next, at the latest.
  virtual int64_t deadline_ns() const { return INT64_MAX; }
};

// Whoever wants the recording: the command or the library.
class Driver {
 public:
  virtual ~Driver() = default;

  // Asked before each round. It may also use the recorder.
  virtual bool GoesOn(Recorder& recorder) = 0;
  // When it is to be asked next, at the latest.
  virtual int64_t deadline_ns() const { return INT64_MAX; }
  // Called once, just before sampling stops. Returns the CPU time for Recorder::Finish().
  virtual Result<int64_t> BeforeFinish(Recorder& recorder) = 0;
  // The recorder has sent all that it had.
  virtual void AfterFinish(Recorder& recorder) = 0;
};

// Runs a recorder that has started, until it has finished or something has failed. Running out of
// memory is such a failure. After one, the recorder must only be destroyed.
Status Drive(Recorder& recorder, Destination& destination, Driver& driver) noexcept;

}  // namespace isoprof
