#include "store/memory/record_store.h"

#include <algorithm>

namespace isoprof {
namespace {

template <typename Record>
void Keep(std::deque<Record>& records, const Record& record, size_t most = 30'000) {
  records.push_back(record);
  while (records.size() > most) records.pop_front();
}

}  // namespace

void RecordStore::OnLoss(const Loss& loss) { Keep(losses_, loss); }
// There is at most one of these for each sample, and it may come just before that.
void RecordStore::OnWake(const Wake& wake) { Keep(wakes_, wake, samples_.size() + 1000); }
void RecordStore::OnRelease(const Release& release) {
  Keep(releases_, release, 2 * samples_.size());
}
void RecordStore::OnIdleTime(const IdleTime& idle) { Keep(idle_times_, idle); }

bool RecordStore::HasManyNewDefinitions() const {
  constexpr size_t kSlack = 250'000;
  return size() > size_after_sweep_ + size_after_sweep_ / 2 + kSlack;
}

void RecordStore::OnForget() {
  Uses uses;
  for (const Sample& sample : samples_.All()) {
    uses.stacks[sample.stack] = uses.threads[sample.thread] = uses.isolates[sample.isolate] = true;
    for (const StringId id : {sample.vm_tag, sample.user_tag}) uses.strings[id] = true;
  }
  events_.ForEach([&](const Event& event) {
    uses.threads[event.thread] = uses.isolates[event.isolate] = true;
    for (const StringId id : {event.stream, event.name}) uses.strings[id] = true;
    for (const Argument& argument : event.arguments) uses.strings[argument.key] = true;
  });
  for (const Wake& wake : wakes_)
    uses.stacks[wake.stack] = uses.threads[wake.thread] = uses.isolates[wake.isolate] = true;
  for (const IdleTime& idle : idle_times_) uses.isolates[idle.isolate] = true;
  Sweep(std::move(uses));
  size_after_sweep_ = size();
}

Status RecordStore::Replay(RecordSink& sink) const {
  const std::vector<Sample> samples = samples_.All();
  RunInfo info = info_;
  if (samples_.evicted() + events_.evicted() > 0) {
    info.start_ns = samples.empty() ? info.end_ns : samples.front().time_ns;
    events_.ForEach(
        [&](const Event& event) { info.start_ns = std::min(info.start_ns, event.time_ns); });
    info.start_unix_ns += info.start_ns - info_.start_ns;
  }
  sink.OnInfo(info);
  SendTo(sink);
  for (const Sample& sample : samples) sink.OnSample(sample);
  events_.ForEach([&](const Event& event) { sink.OnEvent(event); });
  for (const Wake& wake : wakes_) sink.OnWake(wake);
  for (const Release& release : releases_) sink.OnRelease(release);
  for (const Loss& loss : losses_) {
    if (loss.time_ns >= info.start_ns) sink.OnLoss(loss);
  }
  for (const IdleTime& idle : idle_times_) {
    if (idle.begin_ns >= info.start_ns) sink.OnIdleTime(idle);
  }
  for (const auto& [name, total] : tallies_) sink.OnTally(name, total);
  if (samples_.evicted() > 0) sink.OnTally("samples.evicted", samples_.evicted());
  if (events_.evicted() > 0) sink.OnTally("events.evicted", events_.evicted());
  if (notes_.evicted() > 0) sink.OnTally("notes.evicted", notes_.evicted());
  notes_.SendTo(sink);
  return {};
}

}  // namespace isoprof
