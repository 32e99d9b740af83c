// The API's calls for recording in-process, and what the core's hooks mean to them.
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "api/core/in_process.h"
#include "api/core/messages.h"
#include "api/core/vm_thread.h"
#include "api/recording/self_recording.h"
#include "base/attempt.h"
#include "base/fast_thread_local.h"
#include "base/text.h"
#include "compat/output_file.h"

namespace isoprof {
namespace {

struct State {
  const State* const parent;  // kept in sight of leak checkers

  const uint32_t pid = CurrentPid();
  std::mutex control;  // held through each call that uses `recording`
  std::unique_ptr<SelfRecording> recording;
  std::string output;  // to write when the process ends
  std::atomic<isoprof_backend> backend = ISOPROF_BACKEND_NONE;
  Subscriptions subscriptions;
};

// Never freed. A forked child makes its own, and leaves its parent's, whose threads it lacks.
std::atomic<State*> g_state;

ISOPROF_FAST_THREAD_LOCAL bool t_has_control = false;

bool IsInCallback() { return t_has_control || SelfRecording::OnItsThread(); }

State* OwnState() {
  State* state = g_state;
  return state && state->pid == CurrentPid() ? state : nullptr;
}

isoprof_status Outcome(isoprof_status failure, const Status& status) {
  return status.ok() ? ISOPROF_OK : Refuse(failure, status.error().message);
}

template <typename Body>
isoprof_status WithState(Body body) {
  return GuardedStatus(
      [&] { return LiveTables() && g_state ? body(*g_state) : RefuseUninitialized(); });
}

template <typename Body>
isoprof_status Controlling(Body body) {
  return WithState([&](State& state) {
    if (IsInCallback()) return Refuse(ISOPROF_ERROR_STATE, "this cannot be called from a callback");
    const std::lock_guard lock(state.control);
    t_has_control = true;
    const std::unique_ptr<bool, void (*)(bool*)> giving_up(&t_has_control,
                                                           [](bool* has) { *has = false; });
    return body(state);
  });
}

template <typename Body>
isoprof_status WithRecording(bool must_run, Body body) {
  return Controlling([&](State& state) {
    if (state.recording && (!must_run || state.recording->running())) return body(*state.recording);
    return Refuse(ISOPROF_ERROR_STATE, "nothing is being recorded; call isoprof_start first");
  });
}

isoprof_status Start(State& state, const isoprof_sampling_options* options,
                     bool keeps_all = false) {
  if (state.recording && state.recording->running())
    return Refuse(ISOPROF_ERROR_STATE, "recording has started already");
  Result<Settings> settings = ReadSettings(options);
  if (!settings.ok()) return Refuse(ISOPROF_ERROR_ARGUMENT, settings.error().message);
  if (keeps_all && Trim(TrustedEnvironment("ISOPROF_RECORDER")).empty())
    settings->options.recorder = ISOPROF_RECORDER_ENDLESS;
  const bool streams = settings->options.recorder == ISOPROF_RECORDER_STREAM;
  if (streams && !options) settings->output_path = state.output;
  if (streams != (!settings->output_path.empty() || settings->options.on_event)) {
    return Refuse(ISOPROF_ERROR_ARGUMENT,
                  "the stream recorder, and no other, takes output_path, on_event or "
                  "ISOPROF_OUTPUT, and needs one");
  }
  if (const auto format = FormatOfPath(settings->output_path);
      !settings->output_path.empty() && !format.ok()) {
    return Refuse(ISOPROF_ERROR_ARGUMENT, format.error().message);
  }
  VmTables* tables = LiveTables();
  if (!tables) return RefuseUninitialized();
  auto recording =
      std::make_unique<SelfRecording>(std::move(*settings), *tables, state.subscriptions);
  if (const Status opened = recording->OpenFiles(); !opened.ok())
    return Outcome(ISOPROF_ERROR_SYSTEM, opened);
  if (const Status started = recording->Start(); !started.ok())
    return Outcome(ISOPROF_ERROR_UNAVAILABLE, started);
  if (streams && !options) state.output.clear();
  const std::string& name = recording->backend_name();
  state.backend = name == "bpf"  ? ISOPROF_BACKEND_BPF
                  : name.empty() ? ISOPROF_BACKEND_NONE
                                 : ISOPROF_BACKEND_FALLBACK;
  state.recording = std::move(recording);
  Guarded([&] { Log("recording, with backend " + (name.empty() ? "none" : name)); });
  return ISOPROF_OK;
}

Status Write(SelfRecording& recording, const std::string& path,
             const isoprof_write_options& options) {
  ISOPROF_ASSIGN(const Snapshot snapshot, recording.TakeSnapshot());
  ISOPROF_TRY(WriteSnapshot(snapshot, path, options));
  if (!snapshot.why_empty.empty()) Refuse(ISOPROF_OK, snapshot.why_empty);
  return {};
}

// Nobody gets a status for what the environment asked for.
void Complain(const char* what, std::string_view message) noexcept {
  const Result<std::string> text =
      Attempt([&]() -> Result<std::string> { return Printable(message); });
  std::fprintf(stderr, "isoprof: %s%s\n", what, (text.ok() ? *text : text.error().message).c_str());
}

Status WriteOutput(SelfRecording& recording, const std::string& path) {
  ISOPROF_ASSIGN(const Snapshot snapshot, recording.TakeSnapshot());
  ISOPROF_TRY(WriteSnapshot(snapshot, path, {}));
  if (!snapshot.why_empty.empty() && !recording.has_events())
    Complain("ISOPROF_OUTPUT: ", snapshot.why_empty);
  if (const std::string dropped = DescribeDropped(snapshot); !dropped.empty()) {
    Complain("ISOPROF_OUTPUT has only the newest records: ",
             dropped + ". To keep all, set ISOPROF_RECORDER=endless, or give a folder");
  }
  return {};
}

void EndRecording() {
  State* state = OwnState();
  if (!state || IsInCallback()) return;
  const std::lock_guard lock(state->control);
  if (!state->recording) return;
  SelfRecording& recording = *state->recording;
  const Status stopped = Attempt([&] { return recording.running() ? recording.Stop() : Status(); });
  if (!stopped.ok()) Complain("", stopped.error().message);
  if (!state->output.empty()) {
    const Status written = Attempt([&] { return WriteOutput(recording, state->output); });
    if (!written.ok()) Complain("ISOPROF_OUTPUT was not written: ", written.error().message);
  }
  state->recording.reset();
  state->backend = ISOPROF_BACKEND_NONE;
}

// Samples reach a callback some time after they were taken, which may outlast a brief thread.
void ReplaceCallback(State& state, void (*callback)(const isoprof_sample*, void*), void* data) {
  if (state.subscriptions.HasCallback(CurrentTid()) && !IsInCallback()) {
    const std::lock_guard lock(state.control);
    if (state.recording && state.recording->running()) state.recording->CallBackNow();
  }
  state.subscriptions.SetCallback(CurrentTid(), callback, data);
}

void Begin(bool is_child) noexcept {
  AtProcessExit([] { Guarded(EndRecording); });
  const isoprof_status status = Controlling([&](State& state) {
    state.output.clear();
    std::string path(Trim(TrustedEnvironment("ISOPROF_OUTPUT")));
    std::error_code unused;
    const bool is_folder =
        path.ends_with('/') || std::filesystem::is_directory(PathOfUtf8(path), unused);
    if (is_folder) path += path.ends_with('/') ? "isoprof-%p.json" : "/isoprof-%p.json";
    // A child would overwrite its parent's file.
    if (path.empty() || (is_child && path.find("%p") == std::string::npos)) return ISOPROF_OK;
    for (size_t at = 0; (at = path.find("%p", at)) != std::string::npos;)
      path.replace(at, 2, std::to_string(CurrentPid()));
    const Result<Outputs> outputs = Outputs::Plan({path});
    if (!outputs.ok()) return Refuse(ISOPROF_ERROR_ARGUMENT, outputs.error().message);
    if (const Status trial = outputs->Check(); !trial.ok())
      return Refuse(ISOPROF_ERROR_SYSTEM, trial.error().message);
    state.output = AbsolutePath(path);
    return Start(state, nullptr, is_folder);
  });
  if (status != ISOPROF_OK) Complain("ISOPROF_OUTPUT will not be written: ", isoprof_last_error());
}

}  // namespace

void in_process::OnPrepare() {
  if (!OwnState()) g_state = new State{g_state};
}

void in_process::OnInit() { Begin(false); }
void in_process::OnChildRevived() { Begin(true); }

void in_process::OnShutdown() {
  EndRecording();
  if (State* state = OwnState()) state->subscriptions.RemoveAll();
}

void in_process::OnThreadUnregistered() {
  if (State* state = OwnState()) ReplaceCallback(*state, nullptr, nullptr);
}

void in_process::OnIsolateDestroyed(uint64_t isolate) {
  if (State* state = g_state) state->subscriptions.RemoveIsolate(isolate);
}

}  // namespace isoprof

using namespace isoprof;

isoprof_status isoprof_start(const isoprof_sampling_options* options) {
  return Controlling([&](State& state) { return Start(state, options); });
}

isoprof_status isoprof_stop(void) {
  return WithRecording(true, [](SelfRecording& recording) {
    return Outcome(ISOPROF_ERROR_SYSTEM, recording.Stop());
  });
}

isoprof_status isoprof_write(const char* path) { return isoprof_write_with(path, nullptr); }

isoprof_status isoprof_write_with(const char* path, const isoprof_write_options* options) {
  return WithRecording(false, [&](SelfRecording& recording) {
    if (const auto format = FormatOfPath(path ? path : ""); !format.ok())
      return Refuse(ISOPROF_ERROR_ARGUMENT, format.error().message);
    if (const Status sized = CheckSize(options); !sized.ok())
      return Outcome(ISOPROF_ERROR_ARGUMENT, sized);
    return Outcome(ISOPROF_ERROR_SYSTEM, Write(recording, path, ReadOptions(options)));
  });
}

isoprof_backend isoprof_active_backend(void) {
  const State* state = OwnState();
  return state ? state->backend.load() : ISOPROF_BACKEND_NONE;
}

isoprof_status isoprof_set_period(uint32_t period_us) {
  return WithRecording(true, [&](SelfRecording& recording) {
    const Result<double> rate_hz = RateOfPeriod(period_us);
    if (!rate_hz.ok()) return Refuse(ISOPROF_ERROR_ARGUMENT, rate_hz.error().message);
    return Outcome(ISOPROF_ERROR_UNAVAILABLE, recording.WithRecorder([&](Recorder& recorder) {
      return recorder.SetRate(*rate_hz);
    }));
  });
}

isoprof_status isoprof_set_max_depth(uint32_t max_depth) {
  return WithRecording(true, [&](SelfRecording& recording) {
    return Outcome(ISOPROF_ERROR_ARGUMENT,
                   recording.WithRecorder([&](Recorder& recorder) -> Status {
                     ISOPROF_TRY(CheckDepth(max_depth));
                     recorder.SetMaxDepth(max_depth);
                     return {};
                   }));
  });
}

isoprof_status isoprof_isolate_set_buffer(isoprof_isolate isolate, uint32_t samples) {
  return WithState([&](State& state) {
    const VmTables* tables = LiveTables();
    if (!tables) return RefuseUninitialized();
    if (!tables->isolates.Find(isolate))
      return Refuse(ISOPROF_ERROR_ARGUMENT, "there is no such isolate");
    state.subscriptions.SetBuffer(isolate, samples);
    return ISOPROF_OK;
  });
}

isoprof_status isoprof_visit_samples(isoprof_isolate isolate,
                                     bool (*visitor)(const isoprof_sample*, void*), void* data) {
  return WithState([&](State&) {
    if (!visitor) return Refuse(ISOPROF_ERROR_ARGUMENT, "the visitor is null");
    Definitions definitions;
    std::vector<Sample> samples;
    Unit unit = Unit::kNanoseconds;
    const isoprof_status status = WithRecording(false, [&](SelfRecording& recording) {
      unit = recording.unit();
      return Outcome(ISOPROF_ERROR_SYSTEM, recording.CopySamples(definitions, samples));
    });
    Viewer viewer(definitions, unit);
    for (const Sample& sample : samples) {
      if (isolate != 0 && definitions.IsolateOf(sample.isolate).handle != isolate) continue;
      const isoprof_sample view = viewer.View(sample);
      if (!visitor(&view, data)) break;
    }
    return status;
  });
}

isoprof_status isoprof_visit_events(isoprof_isolate isolate,
                                    bool (*visitor)(const isoprof_event*, void*), void* data) {
  return WithRecording(false, [&](SelfRecording& recording) {
    if (!visitor) return Refuse(ISOPROF_ERROR_ARGUMENT, "the visitor is null");
    const Result<Snapshot> snapshot = recording.TakeSnapshot();
    const auto visit = [&](const isoprof_event& event) { return visitor(&event, data); };
    return Outcome(ISOPROF_ERROR_SYSTEM,
                   snapshot.ok() ? VisitEvents(*snapshot, isolate, visit) : snapshot.error());
  });
}

isoprof_status isoprof_thread_set_callback(void (*callback)(const isoprof_sample*, void*),
                                           void* data) {
  return WithState([&](State& state) {
    // Only a thread that the library knows has its callback removed when it exits.
    VmThread* thread = CurrentThreadOrThrow();
    if (!thread) return Refuse(ISOPROF_ERROR_FULL, "no slot is free for this thread");
    ReplaceCallback(state, callback, data);
    thread->has_callback = callback != nullptr;
    return ISOPROF_OK;
  });
}

int64_t isoprof_sampled_time(isoprof_isolate isolate, isoprof_name vm_tag, isoprof_name user_tag) {
  return Guarded(
      [&] {
        return LiveTables() && g_state
                   ? g_state.load()->subscriptions.SampledTime(isolate, vm_tag, user_tag)
                   : 0;
      },
      int64_t{0});
}
