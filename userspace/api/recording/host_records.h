// Where the records of an in-process recording go: to the rings, to a file if there is one, and to
// the host's callbacks and log. The recorder's thread makes every call while it runs.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "api/recording/settings.h"
#include "api/recording/subscriptions.h"
#include "api/recording/views.h"
#include "outputs/files/live_recording.h"
#include "recorder/drive.h"
#include "store/memory/lending_store.h"
#include "store/memory/seen_texts.h"

namespace isoprof {

class HostRecords final : public Destination, private RecordSink {
 public:
  HostRecords(const isoprof_sampling_options& options, VmTables& tables,
              Subscriptions& subscriptions);

  // For the stream recorder's `path`, or with an empty one for the endless recorder.
  Status OpenFile(const std::string& path);

  RecordSink& sink() override { return sinks_; }
  // A file that cannot be written is logged, and the callbacks go on.
  Status Tend(Recorder& recorder) override;

  // See RecorderOptions::on_sample.
  void OnSampleTaken(const Capture& capture, const Sample& sample);
  // Gives the callbacks every sample that has come. The rings must not be away.
  void CallBack(Recorder& recorder);

  Unit unit() const {
    return options_.allocation_period_bytes != 0 ? Unit::kBytes : Unit::kNanoseconds;
  }
  // Any thread may call these two.
  bool has_samples() const { return has_samples_; }
  bool has_events() const { return has_events_; }
  LendingStore& rings() { return rings_; }
  LiveRecording* file() { return file_.get(); }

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

  void ChangeBuffers();

  const isoprof_sampling_options options_;
  VmTables& tables_;
  Subscriptions& subscriptions_;
  LendingStore rings_;
  Viewer event_viewer_{rings_.store()};
  std::unique_ptr<LiveRecording> file_;
  bool can_write_ = true;
  std::atomic<bool> has_samples_ = false;
  std::atomic<bool> has_events_ = false;
  TeeSink sinks_;
  std::vector<PendingCall> pending_calls_;
  SeenTexts logged_notes_;
};

}  // namespace isoprof
