#include "store/memory/record_store.h"

#include <algorithm>
#include <tuple>

namespace isoprof {
namespace {

template <typename Record>
void Keep(std::deque<Record>& records, const Record& record) {
  records.push_back(record);
  if (records.size() > 30'000) records.pop_front();
}

}  // namespace

void RecordStore::OnLoss(const Loss& loss) { Keep(losses_, loss); }

void RecordStore::OnWake(const Wake& wake) {
  wakes_.push_back(wake);
  DropOrphans();
}

void RecordStore::OnRelease(const Release& release) {
  releases_.push_back(release);
  DropOrphans();
}

// A wake or a release stays as long as its sample, which a private ring may keep for long.
void RecordStore::DropOrphans() {
  constexpr size_t kNewest = 4096;  // wakes, whose samples may be yet to come
  if (wakes_.size() + releases_.size() < next_drop_) return;
  const std::vector<Sample> samples = samples_.All();
  std::erase_if(releases_, [&](const Release& release) {
    return !std::ranges::binary_search(samples, release.sampled_ns, {}, &Sample::time_ns);
  });
  std::vector<std::tuple<uint32_t, int64_t, uint8_t>> waits;
  for (const Sample& sample : samples) {
    if (sample.state == ThreadState::kBlocked)
      waits.emplace_back(ThreadOf(sample.thread).tid, sample.time_ns, sample.sleeps);
  }
  std::ranges::sort(waits);
  const auto is_orphan = [&](const Wake& wake) {
    const auto next =
        std::ranges::upper_bound(waits, std::tuple(wake.woken_tid, wake.since_ns, uint8_t{0}));
    if (next == waits.end()) return true;
    const auto [tid, time_ns, sleeps] = *next;
    return tid != wake.woken_tid || !wake.Ends(time_ns, sleeps);
  };
  const auto older = wakes_.end() - static_cast<ptrdiff_t>(std::min(wakes_.size(), kNewest));
  wakes_.erase(std::remove_if(wakes_.begin(), older, is_orphan), older);
  next_drop_ = wakes_.size() + releases_.size() + samples.size() / 2 + kNewest;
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
