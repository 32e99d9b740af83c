#include "profile/joiner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "profile/bounds.h"
#include "profile/catalog.h"
#include "profile/span_stitcher.h"
#include "profile/table_builder.h"

namespace isoprof {
namespace {

// Recordings whose two clocks differ alike, within this, were made in one boot of one machine.
constexpr int64_t kSameClockNs = kSecond;

using SampleMark = std::tuple<int64_t, ThreadId, StackId>;

SampleMark MarkOf(const Sample& sample) { return {sample.time_ns, sample.thread, sample.stack}; }

// A file, and how many such samples it has.
using MarkOwner = std::pair<std::string, uint64_t>;

class MarkCounter final : public RecordSink {
 public:
  explicit MarkCounter(std::map<SampleMark, MarkOwner> marks) : marks_(std::move(marks)) {}

  void OnSample(const Sample& sample) override {
    const auto mark = marks_.find(MarkOf(sample));
    if (mark == marks_.end()) return;
    auto& [file, count] = mark->second;
    if (count-- == 0) shared = file;
  }

  std::optional<std::string> shared;

 private:
  std::map<SampleMark, MarkOwner> marks_;
};

}  // namespace

// Renumbers the records of one profile after another. A profile defines each id once.
class Joiner::Sink final : public RecordSink {
 public:
  explicit Sink(RecordSink& out) : out_(out), stitcher_(out) {}

  Status Add(const Profile& profile, const std::string& name) {
    ISOPROF_TRY(AddInfo(profile.info(), name));
    ids_ = {};
    ends_ = {};
    ISOPROF_TRY(profile.Replay(*this));
    stitcher_.EndFile();
    // If two files overlap, the first or the last sample of one is in the other.
    for (const auto& [mark, count] : ends_) marks.try_emplace(mark, MarkOwner{name, count});
    return {};
  }

  void Finish() {
    stitcher_.Finish();
    out_.OnInfo(info_);
    for (const auto& [name, total] : tallies_) out_.OnTally(name, total);
  }

  void OnString(StringId id, std::string_view text) override {
    const size_t known = tables_.strings.size();
    ids_.strings.Set(id, builder_.AddString(text));
    if (known < tables_.strings.size()) out_.OnString(Text(id), text);
  }
  void OnModule(const Module& module) override {
    const size_t known = tables_.modules.size();
    ids_.modules.Set(module.id, builder_.AddModule({0, Text(module.path), Text(module.build_id)}));
    if (known < tables_.modules.size()) out_.OnModule(tables_.modules.back());
  }
  void OnLocation(const Location& own) override {
    std::vector<Frame> frames(own.frames.begin(), own.frames.end());
    for (Frame& frame : frames) {
      for (StringId* id : {&frame.function, &frame.file, &frame.function_file, &frame.signature})
        *id = Text(*id);
    }
    Location location = own;
    location.module = ids_.modules.Get(own.module);
    location.frames = frames;
    const size_t known = tables_.locations.size();
    ids_.locations.Set(own.id, location.id = builder_.AddLocation(location));
    if (known < tables_.locations.size()) out_.OnLocation(location);
  }
  void OnStack(const Stack& stack) override {
    const size_t known = tables_.stacks.size();
    ids_.stacks.Set(stack.id, builder_.AddStack(ids_.stacks.Get(stack.caller),
                                                ids_.locations.Get(stack.location)));
    if (known < tables_.stacks.size()) out_.OnStack(tables_.stacks.back());
  }
  void OnThread(const Thread& t) override {
    const size_t known = tables_.threads.size();
    ids_.threads.Set(t.id,
                     builder_.AddThread({0, t.pid, t.tid, Text(t.name), Text(t.process_name)}));
    if (known < tables_.threads.size()) out_.OnThread(tables_.threads.back());
  }
  void OnIsolate(const Isolate& i) override {
    const size_t known = tables_.isolates.size();
    ids_.isolates.Set(i.id, builder_.AddIsolate({0, i.pid, Text(i.name), i.handle}));
    if (known < tables_.isolates.size()) out_.OnIsolate(tables_.isolates.back());
  }

  void OnSample(const Sample& own) override {
    Sample sample = Moved(own);
    sample.stack = ids_.stacks.Get(own.stack);
    for (const auto text : kTextsOfSample) sample.*text = Text(own.*text);
    ++ends_[MarkOf(sample)];
    if (ends_.size() > 2) ends_.erase(std::next(ends_.begin()));
    out_.OnSample(sample);
  }
  void OnEvent(const Event& own) override {
    Event event = Moved(own);
    event.stream = Text(own.stream);
    event.name = Text(own.name);
    arguments_.assign(own.arguments.begin(), own.arguments.end());
    for (Argument& argument : arguments_) argument.key = Text(argument.key);
    event.arguments = arguments_;
    event.kind == EventKind::kSpan ? stitcher_.Add(event) : out_.OnEvent(event);
  }
  void OnLoss(const Loss& loss) override {
    out_.OnLoss({Shifted(loss.time_ns), loss.samples, loss.weight});
  }
  void OnWake(const Wake& own) override {
    Wake wake = Moved(own);
    wake.since_ns = Shifted(own.since_ns);
    wake.stack = ids_.stacks.Get(own.stack);
    out_.OnWake(wake);
  }
  void OnRelease(const Release& release) override {
    out_.OnRelease({Shifted(release.time_ns), Shifted(release.sampled_ns), release.pid});
  }
  void OnIdleTime(const IdleTime& idle) override {
    out_.OnIdleTime({ids_.isolates.Get(idle.isolate), Shifted(idle.begin_ns), Shifted(idle.end_ns),
                     idle.idle_ns});
  }
  void OnTally(std::string_view name, uint64_t total) override {
    tallies_[std::string(name)] += total;
  }
  void OnNote(std::string_view note) override {
    if (notes_.emplace(note).second) out_.OnNote(note);
  }

  std::map<SampleMark, MarkOwner> marks;

 private:
  StringId Text(StringId id) const { return ids_.strings.Get(id); }
  int64_t Shifted(int64_t time_ns) const { return BoundTime(time_ns + shift_ns_); }

  template <typename Record>
  Record Moved(Record record) const {
    record.time_ns = Shifted(record.time_ns);
    record.thread = ids_.threads.Get(record.thread);
    record.isolate = ids_.isolates.Get(record.isolate);
    return record;
  }

  Status AddInfo(const RunInfo& info, const std::string& name) {
    if (first_name_.empty()) {
      first_name_ = name;
      info_ = info;
      return {};
    }
    if (MeasureName(info) != MeasureName(info_) || info.measure.unit != info_.measure.unit) {
      return Error{fmt::format("cannot add up the {} of {} and the {} of {}", MeasureName(info_),
                               Printable(first_name_), MeasureName(info), Printable(name)),
                   info.measure.event != info_.measure.event};
    }
    const auto epoch_of = [](const RunInfo& each) {
      return BoundTime(each.start_unix_ns - each.start_ns);
    };
    shift_ns_ = BoundTime(epoch_of(info) - epoch_of(info_));
    if (info.start_unix_ns == 0 || info_.start_unix_ns == 0 || std::abs(shift_ns_) < kSameClockNs)
      shift_ns_ = 0;
    const int64_t start_ns = std::min(info_.start_ns, Shifted(info.start_ns));
    if (info_.start_unix_ns != 0) info_.start_unix_ns -= info_.start_ns - start_ns;
    info_.start_ns = start_ns;
    info_.end_ns = std::max(info_.end_ns, Shifted(info.end_ns));
    const bool knows_cpu_time = info.cpu_time_ns != 0 && info_.cpu_time_ns != 0;
    info_.cpu_time_ns = knows_cpu_time ? BoundTime(info_.cpu_time_ns + info.cpu_time_ns) : 0;
    info_.load_percent = std::max(info_.load_percent, info.load_percent);
    if (info.command != info_.command || info.backend != info_.backend ||
        info.rate_hz != info_.rate_hz) {
      OnNote(
          "The files differ in their commands, backends or rates. The first command and backend "
          "are shown, and the lowest rate.");
    }
    info_.rate_hz = std::min(info_.rate_hz, info.rate_hz);
    info_.measure.period = std::max(info_.measure.period, info.measure.period);
    return {};
  }

  RecordSink& out_;
  SpanStitcher stitcher_;
  ProfileTables tables_;
  TableBuilder builder_{tables_};
  RunInfo info_;
  std::string first_name_;
  std::map<std::string, uint64_t> tallies_;
  std::set<std::string> notes_;
  std::vector<Argument> arguments_;

  // Of the profile that is being added.
  struct {
    IdMap<uint32_t> strings, modules, locations, stacks, threads, isolates;
  } ids_;
  int64_t shift_ns_ = 0;
  std::map<SampleMark, uint64_t> ends_;  // its first and last sample so far
};

Joiner::Joiner(RecordSink& out) : sink_(std::make_unique<Sink>(out)) {}
Joiner::~Joiner() = default;

Status Joiner::Add(const Profile& profile, const std::string& name) {
  return sink_->Add(profile, name);
}

void Joiner::Finish() { sink_->Finish(); }

Status Joiner::CheckApart(const RecordSource& joined) const {
  MarkCounter counter(sink_->marks);
  ISOPROF_TRY(joined.Replay(counter));
  if (!counter.shared) return {};
  return Error{Printable(*counter.shared) +
               " has samples that another of the files has too, as a copy or a snapshot of "
               "--keep-last may. They would count twice, so leave one of the two out"};
}

}  // namespace isoprof
