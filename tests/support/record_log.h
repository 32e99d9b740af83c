// A sink that keeps what it is sent as lines of text.
#pragma once

#include <bit>
#include <string>
#include <vector>

#include "model/record_sink.h"

namespace isoprof {

using Lines = std::vector<std::string>;

// Spells out every field, without the help of the schema that it checks.
struct Log final : RecordSink {
  Lines records, samples, notes;

  template <typename... Values>
  static void Add(Lines& lines, const Values&... values) {
    std::string& line = lines.emplace_back();
    (
        [&] {
          if constexpr (std::is_convertible_v<Values, std::string_view>)
            line += values;
          else if constexpr (std::is_same_v<Values, double>)
            line += std::to_string(std::bit_cast<uint64_t>(values));
          else
            line += std::to_string(static_cast<int64_t>(values));
          line += ' ';
        }(),
        ...);
  }
  void OnInfo(const RunInfo& i) override {
    Add(records, "info", i.backend, i.command, i.mode, i.rate_hz, i.start_ns, i.end_ns,
        i.start_unix_ns, i.cpu_time_ns, i.load_percent);
    if (!i.measure.is_time()) Add(records, i.measure.event, i.measure.unit, i.measure.period);
  }
  void OnString(StringId id, std::string_view text) override { Add(records, "string", id, text); }
  void OnModule(const Module& m) override { Add(records, "module", m.id, m.path, m.build_id); }
  void OnLocation(const Location& l) override {
    Add(records, "location", l.id, l.kind, l.module, l.address, l.has_symbol, l.vm_tag);
    for (const Frame& f : l.frames) Add(records, f.function, f.file, f.line, f.function_line);
  }
  void OnStack(const Stack& s) override { Add(records, "stack", s.id, s.caller, s.location); }
  void OnThread(const Thread& t) override {
    Add(records, "thread", t.id, t.pid, t.tid, t.name, t.process_name);
  }
  void OnIsolate(const Isolate& i) override { Add(records, "isolate", i.id, i.pid, i.name); }
  void OnSample(const Sample& s) override {
    Add(samples, s.time_ns, s.weight, s.stack, s.thread, s.isolate, s.vm_tag, s.user_tag, s.cpu,
        s.role, s.state);
  }
  void OnLoss(const Loss& l) override { Add(records, "loss", l.time_ns, l.samples, l.weight); }
  void OnWake(const Wake& w) override {
    Add(records, "wake", w.time_ns, w.since_ns, w.woken_tid, w.sleeps, w.kind, w.thread, w.isolate,
        w.role, w.stack);
  }
  void OnRelease(const Release& r) override {
    Add(records, "release", r.time_ns, r.sampled_ns, r.pid);
  }
  void OnIdleTime(const IdleTime& i) override {
    Add(records, "idle", i.isolate, i.begin_ns, i.end_ns, i.idle_ns);
  }
  void OnIsolateRun(const IsolateRun& r) override {
    Add(records, "run", r.isolate, r.thread, r.role, r.begin_ns, r.end_ns);
  }
  void OnEvent(const Event& e) override {
    Add(records, "event", e.kind, e.role, e.unfinished, e.time_ns, e.duration_ns, e.thread,
        e.isolate, e.stream, e.name, e.text, e.async_id, e.value);
    for (const Argument& a : e.arguments)
      std::visit([&](auto value) { Add(records, a.key, a.value.index(), value); }, a.value);
  }
  void OnTally(std::string_view name, uint64_t total) override {
    Add(records, "tally", name, total);
  }
  void OnNote(std::string_view note) override { notes.emplace_back(note); }
  void OnForget() override { Add(records, "forget after", samples.size()); }
};

}  // namespace isoprof
