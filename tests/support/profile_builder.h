// A RecordSource in memory, for tests to fill by names:
//
//   ProfileBuilder builder;
//   builder.AddSample({"main", "work"}).thread = builder.AddThread("worker", 7);
//   Result<Profile> profile = Profile::Load(builder);
//
// The Add functions that return a record return the stored one, which may be changed until replay.
// Definitions are replayed first, so a record may be given an id that was made after it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/record_sink.h"
#include "model/records.h"

namespace isoprof {

class ProfileBuilder final : public RecordSource {
 public:
  static constexpr int64_t kPeriodNs = 1'000'000;

  RunInfo info{.backend = "bpf", .command = "test", .rate_hz = 1000};

  // For any record that has no function of its own here.
  void Add(std::function<void(RecordSink&)> send) { records_.push_back(std::move(send)); }

  StringId String(std::string_view text) {
    if (text.empty()) return 0;
    StringId& id = strings_[std::string(text)];
    if (id == 0) {
      id = NextId();
      definitions_.emplace_back(
          [id, copy = std::string(text)](RecordSink& sink) { sink.OnString(id, copy); });
    }
    return id;
  }

  ModuleId AddModule(std::string_view path, std::string_view build_id = {}) {
    return Keep(Module{NextId(), String(path), String(build_id)}, &RecordSink::OnModule).id;
  }
  ThreadId AddThread(std::string_view name, uint32_t tid, uint32_t pid = 1,
                     std::string_view process = "test") {
    return Keep(Thread{NextId(), pid, tid, String(name), String(process)}, &RecordSink::OnThread)
        .id;
  }
  IsolateId AddIsolate(std::string_view name, uint32_t pid = 1) {
    return Keep(Isolate{NextId(), pid, String(name)}, &RecordSink::OnIsolate).id;
  }

  // Gives the location an id if it has none, and defines it again if it has one.
  LocationId AddLocation(Location location, std::vector<Frame> frames = {}) {
    if (location.id == 0) location.id = NextId();
    location.frames = frames_.emplace_back(std::move(frames));
    return Keep(location, &RecordSink::OnLocation).id;
  }

  // "[truncated]" is a marker, a name that ends in "_[k]" is a kernel function, and "NAME@FILE" is
  // a script's.
  LocationId Function(std::string_view name) {
    if (const size_t at = name.find('@', 1); at != name.npos && at + 1 < name.size())
      return Script(name.substr(0, at), name.substr(at + 1));
    LocationId& id = functions_[std::string(name)];
    if (id != 0) return id;
    Location location{.has_symbol = true};
    if (name == kTruncatedFrame) location.kind = FrameKind::kMarker;
    if (name.ends_with("_[k]")) {
      location.kind = FrameKind::kKernel;
      name.remove_suffix(4);
    }
    return id = AddLocation(location, {{String(name)}});
  }

  LocationId Script(std::string_view name, std::string_view file) {
    LocationId& id = functions_[std::string(name) + "@" + std::string(file)];
    if (id == 0) {
      id = AddLocation({.kind = FrameKind::kInterpreted, .has_symbol = true},
                       {{String(name), String(file), 3, 1}});
    }
    return id;
  }

  StackId AddStack(StackId caller, LocationId location) {
    StackId& id = stacks_[{caller, location}];
    if (id == 0) id = Keep(Stack{NextId(), caller, location}, &RecordSink::OnStack).id;
    return id;
  }
  // The root comes first.
  StackId AddStack(const std::vector<std::string>& functions) {
    StackId stack = 0;
    for (const std::string& name : functions) stack = AddStack(stack, Function(name));
    return stack;
  }

  // "main", with tid 1: the thread of samples and events until they are given another.
  ThreadId MainThread() {
    if (main_thread_ == 0) main_thread_ = AddThread("main", 1);
    return main_thread_;
  }

  // The root comes first. The first sample is at kPeriodNs, and each next one a period later.
  Sample& AddSample(const std::vector<std::string>& functions, int64_t weight = kPeriodNs) {
    return Keep(Sample{now_ns_ += kPeriodNs, weight, AddStack(functions), MainThread()},
                &RecordSink::OnSample);
  }

  Event& AddEvent(EventKind kind, std::string_view name, int64_t time_ns,
                  std::vector<Argument> arguments = {}) {
    for (Argument& argument : arguments) {
      if (auto* text = std::get_if<std::string_view>(&argument.value)) {
        *text = texts_.emplace_back(*text);
      }
    }
    return Keep(Event{.kind = kind,
                      .time_ns = time_ns,
                      .thread = MainThread(),
                      .stream = String("test"),
                      .name = String(name),
                      .arguments = arguments_.emplace_back(std::move(arguments))},
                &RecordSink::OnEvent);
  }
  Event& AddSpan(std::string_view name, int64_t time_ns, int64_t duration_ns,
                 std::vector<Argument> arguments = {}) {
    Event& event = AddEvent(EventKind::kSpan, name, time_ns, std::move(arguments));
    event.duration_ns = duration_ns;
    return event;
  }

  void AddLoss(const Loss& loss) { Keep(loss, &RecordSink::OnLoss); }
  void AddIdleTime(const IdleTime& idle) { Keep(idle, &RecordSink::OnIdleTime); }
  void AddIsolateRun(const IsolateRun& run) { Keep(run, &RecordSink::OnIsolateRun); }

  Status Replay(RecordSink& sink) const override {
    sink.OnInfo(info);
    for (const auto& send : definitions_) send(sink);
    for (const auto& send : records_) send(sink);
    return {};
  }

 private:
  // Not dense, as no reader may count on that.
  uint32_t NextId() { return last_id_ += 3; }

  template <typename Record>
  Record& Keep(const Record& record, void (RecordSink::*on)(const Record&)) {
    auto kept = std::make_shared<Record>(record);
    constexpr bool kDefines = requires { record.id; };
    (kDefines ? definitions_ : records_).emplace_back([kept, on](RecordSink& sink) {
      (sink.*on)(*kept);
    });
    return *kept;
  }

  std::vector<std::function<void(RecordSink&)>> definitions_;
  std::vector<std::function<void(RecordSink&)>> records_;
  std::map<std::string, StringId> strings_;
  std::map<std::string, LocationId> functions_;
  std::map<std::pair<StackId, LocationId>, StackId> stacks_;
  std::deque<std::vector<Frame>> frames_;
  std::deque<std::vector<Argument>> arguments_;
  std::deque<std::string> texts_;
  ThreadId main_thread_ = 0;
  uint32_t last_id_ = 0;
  int64_t now_ns_ = 0;
};

}  // namespace isoprof
