#include "api/recording/host_records.h"

#include <algorithm>
#include <utility>

#include "api/core/messages.h"

namespace isoprof {

HostRecords::HostRecords(const isoprof_sampling_options& options, VmTables& tables,
                         Subscriptions& subscriptions)
    : options_(options),
      tables_(tables),
      subscriptions_(subscriptions),
      rings_(options.buffer_samples,
             options.recorder == ISOPROF_RECORDER_RING ? options.timeline_bytes : 0, *this) {
  sinks_.Add(rings_);
}

Status HostRecords::OpenFile(const std::string& path) {
  ISOPROF_ASSIGN(Outputs outputs,
                 Outputs::Plan(path.empty() ? std::vector<std::string>() : std::vector{path},
                               {.unit = unit()}));
  ISOPROF_ASSIGN(file_, LiveRecording::Create(std::move(outputs)));
  sinks_.Add(file_->writer());
  return {};
}

Status HostRecords::Tend(Recorder& recorder) {
  ISOPROF_TRY(rings_.TakeBackIfDone());
  if (!rings_.is_away()) {
    ChangeBuffers();
    CallBack(recorder);
  }
  if (file_ && can_write_ && file_->IsFlushDue()) {
    const Status flushed = file_->writer().Flush();
    can_write_ = flushed.ok();
    if (!can_write_) Log(flushed.error().message);
  }
  return {};
}

void HostRecords::ChangeBuffers() {
  for (const auto& [isolate, samples] : subscriptions_.TakeChangedBuffers())
    rings_.store().samples().SetPrivate(isolate, samples);
}

void HostRecords::OnEvent(const Event& event) {
  has_events_.store(true, std::memory_order_relaxed);
  if (!options_.on_event) return;
  const isoprof_event view = event_viewer_.View(event);
  options_.on_event(&view, options_.on_event_data);
}

void HostRecords::OnNote(std::string_view note) {
  constexpr size_t kMostLogged = 1000;
  if (logged_notes_.size() > kMostLogged || !logged_notes_.IsNew(note)) return;
  Log(logged_notes_.size() > kMostLogged ? "further notes are only in the recording" : note);
}

void HostRecords::OnSampleTaken(const Capture& capture, const Sample& sample) {
  has_samples_ = true;
  if (unit() == Unit::kNanoseconds) subscriptions_.Count(capture, tables_.isolates);
  if (auto callback = subscriptions_.CallbackFor(capture)) {
    pending_calls_.push_back({std::move(callback), sample, RegistersOfCapture(capture)});
  }
}

void HostRecords::CallBack(Recorder& recorder) {
  const std::vector<PendingCall> calls = std::exchange(pending_calls_, {});
  const auto is_named = [this](const PendingCall& call) {
    Viewer viewer(rings_.store());
    viewer.View(call.sample);
    return viewer.was_named();
  };
  if (!std::all_of(calls.begin(), calls.end(), is_named)) recorder.WaitForNames();
  Viewer viewer(rings_.store(), unit());
  for (const PendingCall& call : calls) {
    isoprof_sample view = viewer.View(call.sample);
    view.registers = &call.registers;
    call.callback->Call(view);
  }
}

}  // namespace isoprof
