#include "api/recording/self_recording.h"

#include <algorithm>
#include <span>

#include "api/core/library.h"
#include "api/core/messages.h"
#include "base/attempt.h"
#include "base/fast_thread_local.h"
#include "base/throwing.h"
#include "compat/this_process.h"
#include "in_target/interrupter/interrupter.h"

namespace isoprof {
namespace {

ISOPROF_FAST_THREAD_LOCAL bool t_is_recorder = false;

}  // namespace

SelfRecording::SelfRecording(Settings settings, VmTables& tables, Subscriptions& subscriptions)
    : settings_(std::move(settings)),
      tables_(tables),
      subscriptions_(subscriptions),
      records_(settings_.options, tables, subscriptions) {}

SelfRecording::~SelfRecording() {
  if (running()) (void)Attempt([this] { return Stop(); });
}

bool SelfRecording::OnItsThread() { return t_is_recorder; }

Status SelfRecording::OpenFiles() {
  const std::string& path = settings_.output_path;
  if (path.empty() && settings_.options.recorder != ISOPROF_RECORDER_ENDLESS) return {};
  return records_.OpenFile(path);
}

Status SelfRecording::Start() {
  settings_.recorder.on_sample = [this](const Capture& capture, const Sample& sample) {
    records_.OnSampleTaken(capture, sample);
  };
  // The recorder's threads inherit the mask, and must never take a signal meant for the program.
  const SignalsBlocked blocked;
  ISOPROF_ASSIGN(recorder_, Recorder::Create(settings_.recorder, records_.sink()));
  if (!recorder_->why_not_bpf().empty()) Log("using the fallback: " + recorder_->why_not_bpf());
  ISOPROF_ASSIGN(auto region, tables_.region.memory().Share());
  ISOPROF_TRY(recorder_->AddSelf(std::move(region)));
  ISOPROF_TRY(recorder_->Start());
  // Else the allocations that come straight after the start would be missed.
  AwaitSamplingOfAllocations(tables_.region);
  subscriptions_.Restart();
  backend_name_ = recorder_->backend_name();
  serving_ = true;
  thread_ = std::thread([this] { Serve(); });
  return {};
}

void SelfRecording::Serve() noexcept {
  t_is_recorder = true;
  NameCurrentThread("isoprof-record");
  outcome_ = CanThrow() ? Drive(*recorder_, records_, *this) : Error{"out of memory"};
  recorder_.reset();
  if (!outcome_.ok()) {
    records_.rings().Abandon();
    Guarded([this] { Log(EndedEarly().message); });
  }
  const std::lock_guard lock(mutex_);
  serving_ = false;
  changed_.notify_all();
}

bool SelfRecording::GoesOn(Recorder& recorder) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return false;
  LendingStore& rings = records_.rings();
  if (work_ && !rings.is_away()) {
    (*work_)(recorder);
    work_ = nullptr;
    changed_.notify_all();
  } else if (!work_) {
    rings.SweepIfDue([&] { recorder.Forget(); });
  }
  return true;
}

Result<int64_t> SelfRecording::BeforeFinish(Recorder&) {
  ISOPROF_TRY(records_.rings().TakeBack());
  return 0;
}

void SelfRecording::AfterFinish(Recorder& recorder) {
  records_.CallBack(recorder);
  why_empty_ = WhyEmpty();
  if (!why_empty_->empty()) recorder.Note(*why_empty_);
}

std::string SelfRecording::WhyEmpty() const {
  if (settings_.recorder.timeline_only) {
    return records_.has_events() ? ""
                                 : "the recording is empty: its backend takes no samples, and no "
                                   "stream that was on had an event";
  }
  if (records_.has_samples()) return {};
  const std::span slots(tables_.region->slots, Acquire(tables_.region->header.slot_count));
  const auto is_registered = [](const isoprof_slot& slot) {
    return Acquire(slot.state.registered) != 0;
  };
  if (!tables_.has_had_registered_thread && std::ranges::none_of(slots, is_registered)) {
    return "the recording has no samples: only registered threads are sampled, and none has called "
           "isoprof_thread_register or entered an isolate";
  }
  if (unit() == Unit::kBytes)
    return "the recording has no samples: the registered threads gave isoprof_allocation less than "
           "a period of bytes";
  return "the recording has no samples: the registered threads ran for less than a period, or had "
         "sampling disabled, or their isolates were paused or switched off";
}

bool SelfRecording::Run(const std::function<void(Recorder&)>& work) {
  std::unique_lock lock(mutex_);
  work_ = &work;
  changed_.wait(lock, [this] { return !work_ || !serving_; });
  return std::exchange(work_, nullptr) == nullptr;
}

Error SelfRecording::EndedEarly() const {
  return Error{"the recording ended early: " + outcome_.error().message};
}

Status SelfRecording::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  thread_.join();
  LiveRecording* file = records_.file();
  if (outcome_.ok() && !file) return {};
  if (!file) return EndedEarly();
  const Status committed = outcome_.ok() ? Attempt([&] { return file->Commit(); }) : Status();
  if (outcome_.ok() && committed.ok()) {
    for (const std::string& warning : file->outputs().warnings()) Log(warning);
    return {};
  }
  const std::string where = file->Keep((outcome_.ok() ? committed : outcome_).error());
  const Error error = outcome_.ok() ? committed.error() : EndedEarly();
  return Error{error.message + (where.empty() ? "" : ". ") + where};
}

Status SelfRecording::WithRecorder(const std::function<Status(Recorder&)>& work) {
  Status status;
  return Run([&](Recorder& recorder) { status = work(recorder); }) ? status : EndedEarly();
}

void SelfRecording::CallBackNow() noexcept {
  Guarded([this] {
    Run([this](Recorder& recorder) {
      recorder.Sync();
      records_.CallBack(recorder);
    });
  });
}

Status SelfRecording::ReadRings(const std::function<void(Recorder&)>& prepare,
                                const std::function<void(RecordStore&)>& read) {
  LendingStore& rings = records_.rings();
  Run([&](Recorder& recorder) {
    prepare(recorder);
    rings.Lend();
  });
  Status status = Attempt([&] { read(rings.store()); });
  rings.GiveBack();
  return status;
}

Result<Snapshot> SelfRecording::TakeSnapshot() {
  Snapshot snapshot;
  bool is_current = false;
  const auto catch_up = [&](Recorder& recorder) {
    recorder.Sync();
    recorder.SendOpenSpans(snapshot.open_spans);
    is_current = true;
  };
  if (LiveRecording* file = records_.file()) {
    Status flushed;
    Result<uint64_t> size = 0;
    const auto measure = [&] {
      flushed = file->writer().Flush();
      size = file->file().Size();
    };
    if (!Run([&](Recorder& recorder) { catch_up(recorder), measure(); })) measure();
    if (!flushed.ok() && !file->writer().has_written_records()) return flushed.error();
    if (!flushed.ok()) snapshot.gap = flushed.error().message;
    snapshot.recording = &file->file();
    ISOPROF_ASSIGN(snapshot.size, std::move(size));
  } else {
    ISOPROF_TRY(ReadRings(catch_up, [&](RecordStore& rings) { snapshot.store.emplace(rings); }));
  }
  if (!is_current && !outcome_.ok()) snapshot.gap = outcome_.error().message;
  snapshot.why_empty = is_current ? WhyEmpty() : why_empty_.value_or("");
  return snapshot;
}

Status SelfRecording::CopySamples(Definitions& definitions, std::vector<Sample>& samples) {
  return ReadRings([](Recorder& recorder) { recorder.Sync(); },
                   [&](RecordStore& rings) {
                     definitions = static_cast<const Definitions&>(rings);
                     samples = rings.samples().All();
                   });
}

}  // namespace isoprof
