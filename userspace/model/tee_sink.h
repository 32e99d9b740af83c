// Passes each record on to several sinks, in the order in which they were added.
#pragma once

#include <vector>

#include "model/record_sink.h"

namespace isoprof {

class TeeSink : public RecordSink {
 public:
  void Add(RecordSink& sink) { sinks_.push_back(&sink); }
  void Remove(RecordSink& sink) { std::erase(sinks_, &sink); }

  void OnInfo(const RunInfo& info) override { Send(&RecordSink::OnInfo, info); }
  void OnString(StringId id, std::string_view text) override {
    Send(&RecordSink::OnString, id, text);
  }
  void OnModule(const Module& module) override { Send(&RecordSink::OnModule, module); }
  void OnLocation(const Location& location) override { Send(&RecordSink::OnLocation, location); }
  void OnStack(const Stack& stack) override { Send(&RecordSink::OnStack, stack); }
  void OnThread(const Thread& thread) override { Send(&RecordSink::OnThread, thread); }
  void OnIsolate(const Isolate& isolate) override { Send(&RecordSink::OnIsolate, isolate); }
  void OnSample(const Sample& sample) override { Send(&RecordSink::OnSample, sample); }
  void OnLoss(const Loss& loss) override { Send(&RecordSink::OnLoss, loss); }
  void OnWake(const Wake& wake) override { Send(&RecordSink::OnWake, wake); }
  void OnRelease(const Release& release) override { Send(&RecordSink::OnRelease, release); }
  void OnIdleTime(const IdleTime& idle) override { Send(&RecordSink::OnIdleTime, idle); }
  void OnIsolateRun(const IsolateRun& run) override { Send(&RecordSink::OnIsolateRun, run); }
  void OnEvent(const Event& event) override { Send(&RecordSink::OnEvent, event); }
  void OnTally(std::string_view name, uint64_t total) override {
    Send(&RecordSink::OnTally, name, total);
  }
  void OnNote(std::string_view note) override { Send(&RecordSink::OnNote, note); }
  void OnForget() override { Send(&RecordSink::OnForget); }
  void OnEndOfStretch() override { Send(&RecordSink::OnEndOfStretch); }

 private:
  template <typename Method, typename... Arguments>
  void Send(Method method, const Arguments&... arguments) {
    for (RecordSink* sink : sinks_) (sink->*method)(arguments...);
  }

  std::vector<RecordSink*> sinks_;
};

}  // namespace isoprof
