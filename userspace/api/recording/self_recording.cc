#include "api/recording/self_recording.h"

#include "api/core/library.h"
#include "api/core/messages.h"
#include "base/units.h"
#include "compat/this_process.h"

namespace isoprof {
namespace {

thread_local bool t_is_recorder = false;

}  // namespace

SelfRecording::SelfRecording(Settings settings, VmTables& tables, Subscriptions& subscriptions)
    : settings_(std::move(settings)),
      tables_(tables),
      subscriptions_(subscriptions),
      store_(settings_.options.buffer_samples, settings_.options.recorder == ISOPROF_RECORDER_RING
                                                   ? settings_.options.timeline_bytes
                                                   : 0) {
  sinks_.Add(*this);
  sinks_.Add(store_);
}

SelfRecording::~SelfRecording() {
  if (running()) Guarded([&] { (void)Stop(); });
}

bool SelfRecording::OnItsThread() { return t_is_recorder; }

Status SelfRecording::OpenFiles() {
  const std::string& path = settings_.output_path;
  if (!path.empty()) {
    ISOPROF_ASSIGN(const Format format, FormatOfPath(path));
    ISOPROF_TRY(CheckReplaceable(path));
    // Only a recording can be appended to; other formats are made from it at the end.
    ISOPROF_ASSIGN(output_,
                   OutputFile::Create(format == Format::kRecording ? path : path + ".isoprof"));
    file_ = &output_->file();
  } else if (settings_.options.recorder == ISOPROF_RECORDER_ENDLESS) {
    ISOPROF_ASSIGN(scratch_, File::CreateTemporary());
    file_ = &*scratch_;
  }
  if (file_) sinks_.Add(*(writer_ = RecordingWriter::Create(*file_)));
  return {};
}

Status SelfRecording::Start() {
  settings_.recorder.on_sample = [this](const Capture& capture, const Sample& sample) {
    OnSampleTaken(capture, sample);
  };
  // The recorder's threads inherit the mask, and must never take a signal meant for the program.
  const SignalsBlocked blocked;
  ISOPROF_ASSIGN(recorder_, Recorder::Create(settings_.recorder, sinks_));
  if (!recorder_->why_not_bpf().empty()) Log("using the fallback: " + recorder_->why_not_bpf());
  ISOPROF_ASSIGN(auto region, tables_.region.memory().Share());
  ISOPROF_TRY(recorder_->AddSelf(std::move(region)));
  ISOPROF_TRY(recorder_->Start());
  subscriptions_.Restart();
  backend_name_ = recorder_->backend_name();
  serving_ = true;
  thread_ = std::thread([this] { Serve(); });
  return {};
}

void SelfRecording::Serve() {
  t_is_recorder = true;
  NameCurrentThread("isoprof-record");
  Guarded([this] { Loop(); });
  recorder_.reset();
  const std::lock_guard lock(mutex_);
  serving_ = false;
  changed_.notify_all();
}

void SelfRecording::Loop() {
  constexpr int64_t kFlushInterval = 500 * kMillisecond;
  int64_t flushed_ns = MonotonicNow();
  bool can_write = true;
  for (bool stopping = false; !stopping;) {
    ChangeBuffers();
    recorder_->Poll();
    CallBack();
    if (store_.HasManyNewDefinitions()) recorder_->Forget();
    if (writer_ && can_write && MonotonicNow() - flushed_ns >= kFlushInterval) {
      flushed_ns = MonotonicNow();
      const Status flushed = writer_->Flush();
      can_write = flushed.ok();
      if (!can_write) Log(flushed.error().message);
    }
    const std::lock_guard lock(mutex_);
    stopping = stopping_;
    if (!work_) continue;
    work_();
    work_ = nullptr;
    changed_.notify_all();
  }
  recorder_->Finish(0);
  CallBack();
}

Status SelfRecording::Run(const std::function<Status()>& work) {
  if (!running()) return work();
  Status status = Error{"the recorder's thread ran out of memory, and has ended"};
  std::unique_lock lock(mutex_);
  work_ = [&] { status = work(); };
  changed_.wait(lock, [&] { return !work_ || !serving_; });
  work_ = nullptr;
  return status;
}

Status SelfRecording::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  thread_.join();
  if (output_) output_->KeepPartial();
  if (writer_) ISOPROF_TRY(writer_->Finish());
  if (!output_) return {};
  if (output_->path() == settings_.output_path) return output_->Commit();
  ISOPROF_ASSIGN(const Snapshot snapshot, TakeSnapshot());
  ISOPROF_TRY(WriteSnapshot(snapshot, settings_.output_path, 0, {}));
  return RemoveFile(file_->path());
}

Status SelfRecording::WithRecorder(const std::function<Status(Recorder&)>& work) {
  return Run([&] { return work(*recorder_); });
}

void SelfRecording::CallBackNow() {
  (void)WithRecorder([this](Recorder& recorder) {
    recorder.Sync();
    CallBack();
    return Status();
  });
}

Result<Snapshot> SelfRecording::TakeSnapshot() {
  Snapshot snapshot;
  const Status taken = Run([&]() -> Status {
    if (recorder_) {
      recorder_->Sync();
      recorder_->SendOpenSpans(snapshot.open_spans);
      if (writer_) ISOPROF_TRY(writer_->Flush());
    }
    if (!file_) return snapshot.store.emplace(store_), Status();
    snapshot.recording = file_;
    ISOPROF_ASSIGN(snapshot.size, file_->Size());
    return {};
  });
  ISOPROF_TRY(taken);
  return snapshot;
}

Status SelfRecording::CopySamples(Definitions& definitions, std::vector<Sample>& samples) {
  return Run([&] {
    if (recorder_) recorder_->Sync();
    definitions = static_cast<const Definitions&>(store_);
    samples = store_.samples().All();
    return Status();
  });
}

void SelfRecording::ChangeBuffers() {
  for (const auto& [isolate, samples] : subscriptions_.TakeChangedBuffers())
    store_.samples().SetPrivate(isolate, samples);
}

void SelfRecording::OnEvent(const Event& event) {
  const isoprof_sampling_options& options = settings_.options;
  if (!options.on_event) return;
  const isoprof_event view = event_viewer_.View(event);
  options.on_event(&view, options.on_event_data);
}

void SelfRecording::OnNote(std::string_view note) { Log(std::string(note)); }

void SelfRecording::OnSampleTaken(const Capture& capture, const Sample& sample) {
  if (auto callback = subscriptions_.Count(capture, tables_.isolates)) {
    pending_calls_.push_back({std::move(callback), sample, RegistersOfCapture(capture)});
  }
}

void SelfRecording::CallBack() {
  const std::vector<PendingCall> calls = std::exchange(pending_calls_, {});
  const auto is_named = [this](const PendingCall& call) {
    Viewer viewer(store_);
    viewer.View(call.sample);
    return viewer.was_named();
  };
  if (!std::all_of(calls.begin(), calls.end(), is_named)) recorder_->WaitForNames();
  Viewer viewer(store_);
  for (const PendingCall& call : calls) {
    isoprof_sample view = viewer.View(call.sample);
    view.registers = &call.registers;
    call.callback->Call(view);
  }
}

}  // namespace isoprof
