// Joins a backend, the unwinder and the symbolizer, and sends what they learn to a RecordSink.
// It belongs to one thread, which calls Poll() in a loop; names are resolved on a second.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/backend_options.h"
#include "model/record_sink.h"

namespace isoprof {

struct RecorderOptions {
  BackendOptions sampling;
  std::string command;  // what is recorded, for people
};

struct RecorderProgress {
  uint64_t samples = 0;
  uint64_t lost = 0;
  uint64_t truncated = 0;
};

class Recorder {
 public:
  // Makes the backend ready, or says why it cannot run here. `sink` must outlive the recorder.
  static Result<std::unique_ptr<Recorder>> Create(const RecorderOptions& options, RecordSink& sink);
  virtual ~Recorder() = default;

  // Follows a process with its threads and future children, from now or from its next exec.
  virtual Status AddTarget(uint32_t pid, TargetStart start) = 0;
  virtual Status Start() = 0;
  // Waits a few milliseconds at most, and handles what has come.
  virtual void Poll() = 0;
  // Stops sampling, and sends all that remains: samples, names, tallies and the RunInfo.
  // `cpu_time_ns` is what the system says that the targets used, or 0.
  virtual void Finish(int64_t cpu_time_ns) = 0;

  virtual RecorderProgress progress() const = 0;
};

}  // namespace isoprof
