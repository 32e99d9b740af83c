// Keeps the newest records of a recorder in bounded memory. A copy is a snapshot, which another
// thread can read while the original goes on.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "store/memory/definitions.h"
#include "store/memory/event_buffer.h"
#include "store/memory/note_buffer.h"
#include "store/memory/sample_buffer.h"

namespace isoprof {

class RecordStore final : public Definitions, public RecordSource {
 public:
  RecordStore(size_t max_samples, size_t max_event_bytes)
      : samples_(max_samples), events_(max_event_bytes) {}

  void OnInfo(const RunInfo& info) override { info_ = info; }
  void OnSample(const Sample& sample) override {
    samples_.Add(sample, IsolateOf(sample.isolate).handle);
  }
  void OnEvent(const Event& event) override { events_.OnEvent(event); }
  void OnLoss(const Loss& loss) override;
  void OnWake(const Wake& wake) override;
  void OnRelease(const Release& release) override;
  void OnIdleTime(const IdleTime& idle) override;
  void OnTally(std::string_view name, uint64_t total) override {
    tallies_[std::string(name)] = total;
  }
  void OnNote(std::string_view note) override { notes_.Add(note); }
  void OnForget() override;

  // Definitions can be dropped only when the recorder forgets them. It should once this is true.
  bool HasManyNewDefinitions() const;

  // Once something was evicted, the recording starts with the oldest that is kept.
  Status Replay(RecordSink& sink) const override;

  const EventBuffer& events() const { return events_; }
  const SampleBuffer& samples() const { return samples_; }
  SampleBuffer& samples() { return samples_; }

 private:
  void DropOrphans();

  RunInfo info_;
  SampleBuffer samples_;
  EventBuffer events_;
  std::deque<Loss> losses_;
  std::deque<Wake> wakes_;
  std::deque<Release> releases_;
  std::deque<IdleTime> idle_times_;
  std::map<std::string, uint64_t> tallies_;
  NoteBuffer notes_;
  size_t size_after_sweep_ = 0;
  size_t next_drop_ = 0;
};

}  // namespace isoprof
