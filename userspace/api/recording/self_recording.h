// One recording of this process by itself. Its thread drives the Recorder and alone touches the
// store; others hand it work through Run(). The caller makes one call at a time.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "api/recording/settings.h"
#include "api/recording/snapshot.h"
#include "api/recording/subscriptions.h"
#include "api/recording/views.h"
#include "compat/output_file.h"
#include "model/tee_sink.h"
#include "store/file/writer.h"

namespace isoprof {

class SelfRecording final : private RecordSink {
 public:
  SelfRecording(Settings settings, VmTables& tables, Subscriptions& subscriptions);
  ~SelfRecording() override;

  Status OpenFiles();
  Status Start();
  // Also completes the stream's file.
  Status Stop();

  static bool OnItsThread();
  bool running() const { return thread_.joinable(); }
  const std::string& backend_name() const { return backend_name_; }

  // For a running recording.
  Status WithRecorder(const std::function<Status(Recorder&)>& work);
  // Also for a running one: returns once the callbacks have had every sample taken so far.
  void CallBackNow();
  // These two are up to date as of the call.
  Result<Snapshot> TakeSnapshot();
  Status CopySamples(Definitions& definitions, std::vector<Sample>& samples);

 private:
  struct PendingCall {
    std::shared_ptr<Subscriptions::Callback> callback;
    Sample sample;
    isoprof_registers registers;
  };

  // Before the store gets it: the isolate may have asked for a buffer since the round began.
  void OnSample(const Sample&) override { ChangeBuffers(); }
  void OnEvent(const Event& event) override;
  void OnNote(std::string_view note) override;
  void OnSampleTaken(const Capture& capture, const Sample& sample);

  Status Run(const std::function<Status()>& work);
  void Serve();
  void Loop();
  void ChangeBuffers();
  void CallBack();

  Settings settings_;
  VmTables& tables_;
  Subscriptions& subscriptions_;
  RecordStore store_;
  Viewer event_viewer_{store_};
  std::unique_ptr<OutputFile> output_;  // the stream's recording
  std::optional<File> scratch_;
  File* file_ = nullptr;  // one of those two, unless the recorder is a ring
  std::unique_ptr<RecordingWriter> writer_;
  TeeSink sinks_;
  std::unique_ptr<Recorder> recorder_;
  std::string backend_name_;
  std::vector<PendingCall> pending_calls_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> work_;
  bool stopping_ = false;
  bool serving_ = false;
  std::thread thread_;
};

}  // namespace isoprof
