// Joins a backend, the unwinder and the symbolizer, and sends what they learn to a RecordSink.
// It belongs to one thread, which calls Poll() in a loop; errands on other threads read files.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"
#include "compat/file.h"
#include "compat/shared_memory.h"
#include "model/backend_options.h"
#include "model/capture.h"
#include "model/record_sink.h"
#include "runtimes/launch.h"

namespace isoprof {

constexpr size_t kMaxStreamListBytes = 900;

struct RecorderOptions {
  BackendOptions sampling;
  std::string command;  // what is recorded, for people
  std::string streams;  // see in_target/region/stream_list.h
  bool timeline_only = false;
  bool merges_traces = false;  // whether AddTrace() may be called
  // For a run without end that is stored in pieces: how long after a sample its piece is written.
  int64_t horizon_ns = 0;
  // Called just after the sink got the sample.
  std::function<void(const Capture&, const Sample&)> on_sample;
};

struct RecorderProgress {
  uint64_t samples = 0;
  uint64_t lost = 0;
  uint64_t truncated = 0;
  // Regions that the targets have offered. The fallback gets one after each fork and each exec.
  uint64_t handovers = 0;
  // Why the last one that failed did so.
  std::string handover_trouble;
};

class Recorder {
 public:
  // Makes the backend ready, or says why it cannot run here. `sink` must outlive the recorder.
  static Result<std::unique_ptr<Recorder>> Create(const RecorderOptions& options, RecordSink& sink);
  virtual ~Recorder() = default;

  // Follows a process with its threads and future children, from now or from its next exec.
  virtual Status AddTarget(uint32_t pid, TargetStart start) = 0;
  // As of now, which takes a round.
  virtual bool Follows(uint32_t pid) = 0;
  // For every piece of the recording.
  virtual void Note(const std::string& text) = 0;
  // Follows this process, through a view of its own region.
  virtual Status AddSelf(std::unique_ptr<SharedMemory> region) = 0;
  // The variables that a command must be launched with, or why it cannot be recorded.
  virtual Result<std::map<std::string, std::string>> LaunchEnvironment(
      const std::string& program) = 0;
  // Lets the runtimes' adapters change the command. `launch` must outlive Finish().
  virtual void AdaptLaunch(Launch& launch) = 0;
  // A Chrome trace on the same clock, which Finish() merges.
  virtual void AddTrace(File trace) = 0;
  // After Finish(): why one of those could not be read.
  virtual Status merged() const = 0;
  virtual Status Start() = 0;
  // Waits a few milliseconds, and handles what has come. While the targets are idle it waits for a
  // quarter of a second, but not past `until_ns`.
  virtual void Poll(int64_t until_ns) = 0;
  // Stops sampling, and sends all that remains: samples, names, tallies and the RunInfo.
  // `cpu_time_ns` is what the system says that the targets used, or 0.
  virtual void Finish(int64_t cpu_time_ns) = 0;

  // Sends all that has happened until now, with its names, and goes on.
  virtual void Sync() = 0;
  // Ends a piece of a long run without waiting: sends all that has happened until now, and the open
  // spans to `open_spans`. The result tells, while the recorder lives, whether the names are in
  // too.
  virtual std::function<bool()> Checkpoint(RecordSink& open_spans) = 0;
  // What VMs have given as their reasons since the last call.
  virtual std::set<std::string> TakeSnapshotRequests() = 0;
  // Sends the names of all that it has sent.
  virtual void WaitForNames() = 0;
  // Sends the spans that are open now to `to`, and their definitions to the recorder's own sink.
  virtual void SendOpenSpans(RecordSink& to) = 0;
  // See RecordSink::OnForget.
  virtual void Forget() = 0;

  virtual Status SetRate(double rate_hz) = 0;
  virtual void SetMaxDepth(uint32_t max_depth) = 0;

  // Empty if there is none.
  virtual std::string_view backend_name() const = 0;
  // Null unless the scope is wide. Its processes are followed from Start() on.
  virtual const ScopeWatch* scope() const { return nullptr; }
  // With its cure. Empty unless the choice was left open, and fell on the fallback.
  virtual const std::string& why_not_bpf() const = 0;
  virtual RecorderProgress progress() const = 0;
  // The last that was sent.
  virtual const RunInfo& info() const = 0;
};

}  // namespace isoprof
