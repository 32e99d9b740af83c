#include "profile/walker.h"

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/text.h"
#include "compat/compiler.h"
#include "profile/bounds.h"

namespace isoprof {
namespace {

class Walker final : public RecordSink {
 public:
  Walker(const Catalog& catalog, const Selection& selection, const FullVisitor& visitor)
      : catalog_(catalog), selection_(selection), visitor_(visitor) {}

  Wants wants() const override {
    return {.definitions = false,
            .samples = visitor_.records.sample != nullptr,
            .events = visitor_.records.event != nullptr};
  }

  void OnEndOfStretch() override {
    ++stretches_;
    if (visitor_.progress)
      visitor_.progress(static_cast<double>(stretches_) /
                        static_cast<double>(catalog_.horizons.size()));
    if (!visitor_.horizon || !selection_.KeepsTimes()) return;
    const Horizon& horizon = catalog_.horizons[std::min(stretches_, catalog_.horizons.size() - 1)];
    const ProfileVisitor& records = visitor_.records;
    visitor_.horizon(std::min({records.sample ? horizon.samples_ns : INT64_MAX,
                               records.event ? horizon.events_ns : INT64_MAX,
                               records.loss ? horizon.losses_ns : INT64_MAX}));
  }

  ISOPROF_FLATTEN void OnSample(const Sample& recorded) override {
    if (!visitor_.records.sample) return;
    Sample sample = recorded;
    sample.weight = weight_.Take(sample.weight);
    const bool is_tick = IsTick(sample, longest_tick_);
    if (!Attribute(sample) || !(is_tick ? selection_.HasTime(sample.time_ns) : Clip(sample)))
      return;
    if (sample.state == ThreadState::kBlocked &&
        !selection_.threads_when_blocked.Has(sample.thread))
      return;
    if (!catalog_.releases.empty()) sample.freed_ns = TimeOfRelease(sample);
    if (selection_.is_of_live && sample.freed_ns != 0) return;
    const StackFacts stack = catalog_.stacks.Get(sample.stack);
    sample.stack = stack.id;
    for (const auto text : kTextsOfSample) sample.*text = catalog_.strings.Get(sample.*text);
    if (sample.vm_tag == 0) sample.vm_tag = stack.vm_tag;
    if (sample.vm_tag == 0) {
      const IsolateRun* run = catalog_.tag_runs.Find(sample.thread, sample.time_ns);
      if (run) sample.vm_tag = run->vm_tag;
    }
    if (!selection_.vm_tags.Has(sample.vm_tag) || !selection_.user_tags.Has(sample.user_tag) ||
        !selection_.cgroups.Has(sample.cgroup) || !selection_.titles.Has(sample.title) ||
        !selection_.stacks.Has(sample.stack) ||
        (!selection_.states.chosen.empty() &&
         !selection_.states.Has(static_cast<uint32_t>(ActivityOf(catalog_.tables, sample))))) {
      return;
    }
    const auto visit = [&](const Sample& passing) {
      if (visitor_.stack) visitor_.stack(passing, stack);
      visitor_.records.sample(passing);
    };
    selection_.spans ? selection_.spans->VisitInside(sample, is_tick, visit) : visit(sample);
  }

  void OnEvent(const Event& recorded) override {
    if (!visitor_.records.event) return;
    Event event = recorded;
    if (!Attribute(event)) return;
    event.stream = catalog_.strings.Get(event.stream);
    event.name = catalog_.strings.Get(event.name);
    if (!cleaned_.empty()) cleaned_.clear();
    event.text = Clean(event.text);
    if (event.kind == EventKind::kCounter && event.time_ns <= selection_.from_ns) Remember(event);
    if (event.kind != EventKind::kSpan) event.duration_ns = 0;
    event.duration_ns = BoundEnd(event.time_ns, event.duration_ns) - event.time_ns;
    if (!IsInSpans(event) || !selection_.Clip(event)) return;
    const auto kept = event.arguments.first(std::min(event.arguments.size(), kMaxProfileArguments));
    arguments_.assign(kept.begin(), kept.end());
    for (Argument& argument : arguments_) {
      argument.key = catalog_.strings.Get(argument.key);
      if (auto* text = std::get_if<std::string_view>(&argument.value)) *text = Clean(*text);
    }
    event.arguments = arguments_;
    visitor_.records.event(event);
  }

  void OnLoss(const Loss& recorded) override {
    if (!visitor_.records.loss) return;
    const auto samples =
        static_cast<int64_t>(std::min<uint64_t>(recorded.samples, kMaxProfileValue));
    const Loss loss{BoundTime(recorded.time_ns), static_cast<uint64_t>(lost_.Take(samples)),
                    lost_weight_.Take(recorded.weight)};
    if (selection_.HasTime(loss.time_ns)) visitor_.records.loss(loss);
  }

  void OnWake(const Wake& recorded) override {
    if (!visitor_.records.wake) return;
    Wake wake = recorded;
    Attribute(wake);
    wake.since_ns = BoundTime(wake.since_ns);
    wake.stack = catalog_.stacks.Get(wake.stack).id;
    visitor_.records.wake(wake);
  }

  void OnRelease(const Release& release) override {
    if (visitor_.release && release.time_ns < selection_.to_ns)
      visitor_.release({BoundTime(release.time_ns), BoundTime(release.sampled_ns), release.pid});
  }

  void OnIdleTime(const IdleTime& recorded) override {
    if (!visitor_.idle || !catalog_.info.measure.is_time()) return;
    const int64_t begin = BoundTime(recorded.begin_ns);
    const int64_t end = std::max(begin, BoundTime(recorded.end_ns));
    IdleTime idle{catalog_.isolates.Get(recorded.isolate), std::max(begin, selection_.from_ns),
                  std::min(end, selection_.to_ns), idle_.Take(recorded.idle_ns)};
    if (idle.isolate == 0 || !selection_.idle_isolates.Has(idle.isolate)) return;
    if (begin == end ? !selection_.HasTime(begin) : idle.end_ns <= idle.begin_ns) return;
    if (idle.begin_ns != begin || idle.end_ns != end) {
      // When in its range the isolate was idle is not known, so a part gets its share.
      idle.idle_ns = static_cast<int64_t>(static_cast<double>(idle.idle_ns) *
                                          static_cast<double>(idle.end_ns - idle.begin_ns) /
                                          static_cast<double>(end - begin));
    }
    if (idle.idle_ns != 0) visitor_.idle(idle);
  }

  void CarryCounters() {
    if (!visitor_.carries_counters || selection_.from_ns >= catalog_.info.end_ns) return;
    for (auto& [key, counter] : counters_) {
      if (counter.time_ns == selection_.from_ns) continue;
      counter.time_ns = selection_.from_ns;
      counter.text = std::get<std::string>(key);
      visitor_.records.event(counter);
    }
  }

 private:
  void Remember(Event counter) {
    counter.arguments = {};
    const auto [last, is_new] =
        counters_.try_emplace({catalog_.tables.threads[counter.thread].pid, counter.isolate,
                               counter.stream, counter.name, std::string(counter.text)});
    if (is_new || last->second.time_ns <= counter.time_ns) last->second = counter;
  }

  // Settles the time, thread and isolate. Returns whether the last two pass.
  template <typename Record>
  bool Attribute(Record& record) const {
    record.time_ns = BoundTime(record.time_ns);
    record.thread = catalog_.threads.Get(record.thread);
    record.isolate = catalog_.isolates.Get(record.isolate);
    if (record.isolate == 0) {
      if (const IsolateRun* run = catalog_.runs.Find(record.thread, record.time_ns)) {
        record.isolate = run->isolate;
        record.role = run->role;
      }
    }
    return selection_.HasOwnerOf(record);
  }

  int64_t TimeOfRelease(const Sample& sample) const {
    const std::pair place(catalog_.tables.threads[sample.thread].pid, sample.time_ns);
    const auto release = std::ranges::lower_bound(catalog_.releases, place, {}, PlaceOfRelease);
    const bool is_freed = release != catalog_.releases.end() && PlaceOfRelease(*release) == place &&
                          release->time_ns < selection_.to_ns;
    return is_freed ? std::max(BoundTime(release->time_ns), sample.time_ns + 1) : 0;
  }

  // Cuts a sample that is no tick to the time range.
  bool Clip(Sample& sample) const {
    const int64_t begin_ns = std::max(sample.time_ns - sample.weight, selection_.from_ns);
    sample.time_ns = std::min(sample.time_ns, selection_.to_ns);
    sample.weight = sample.time_ns - begin_ns;
    return sample.weight > 0;
  }

  // A counter holds its value between spans too. Async events pass in pairs or not at all.
  bool IsInSpans(const Event& event) const {
    if (!selection_.spans || event.kind == EventKind::kCounter) return true;
    if (event.kind == EventKind::kAsyncBegin || event.kind == EventKind::kAsyncEnd)
      return selection_.async_edges.contains({event.async_id, event.time_ns});
    return selection_.spans->Holds(event);
  }

  std::string_view Clean(std::string_view text) {
    if (std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; })) return text;
    return cleaned_.emplace_back(ValidUtf8(text));
  }

  const Catalog& catalog_;
  const Selection& selection_;
  const FullVisitor& visitor_;
  const std::optional<int64_t> longest_tick_ = LongestTick(catalog_.info);
  Allowance weight_;
  Allowance lost_;
  Allowance lost_weight_;
  Allowance idle_;
  size_t stretches_ = 0;
  std::vector<Argument> arguments_;
  std::deque<std::string> cleaned_;
  // The last value of each before the range, by pid, isolate, stream and name.
  std::map<std::tuple<uint32_t, IsolateId, StringId, StringId, std::string>, Event> counters_;
};

}  // namespace

Status WalkSource(const RecordSource& source, const Catalog& catalog, const Selection& selection,
                  const FullVisitor& visitor) {
  Walker walker(catalog, selection, visitor);
  ISOPROF_TRY(source.Replay(walker));
  walker.CarryCounters();
  if (visitor.progress) visitor.progress(1);
  return {};
}

}  // namespace isoprof
