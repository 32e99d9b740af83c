#include "profile/profile.h"

#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "profile/catalog.h"
#include "profile/replayer.h"
#include "profile/selection.h"
#include "profile/span_walk.h"
#include "profile/stack_view.h"
#include "profile/time_order.h"
#include "profile/wakes.h"
#include "profile/walker.h"

namespace isoprof {
namespace {

FullVisitor Totaller(const ProfileTables& tables, ProfileTotals& totals,
                     std::vector<FrameCensus::Node>& stacks) {
  FullVisitor visitor{.carries_counters = false};
  visitor.records.sample = [&](const Sample& sample) {
    ++totals.samples;
    totals.weight += sample.weight;
  };
  visitor.records.event = [&](const Event& event) {
    ++totals.events;
    totals.flows += event.kind == EventKind::kFlowEnd;
  };
  visitor.records.wake = [](const Wake&) {};
  visitor.records.loss = [&](const Loss& loss) {
    totals.lost += loss.samples;
    totals.lost_weight += loss.weight;
  };
  visitor.stack = [&](const Sample& sample, const StackFacts& stack) {
    ++stacks[stack.id].samples;
    totals.truncated += stack.truncated;
    totals.named += stack.named;
    const std::string& tag = tables.strings[sample.vm_tag];
    if (stack.has_script) {
      totals.script_ns += sample.weight;
    } else if (sample.state != ThreadState::kBlocked && tag != kGcTag && tag != kCompileTag) {
      totals.native_ns += sample.weight;
    }
  };
  visitor.idle = [&](const IdleTime& idle) { totals.idle_ns[idle.isolate] += idle.idle_ns; };
  return visitor;
}

FrameCounts CountFrames(const ProfileTables& tables, std::vector<FrameCensus::Node> stacks) {
  FrameCensus census;
  std::vector<uint32_t> places;
  for (const ProfileLocation& location : tables.locations) {
    places.push_back(location.frames.empty() || location.is_inlined_part
                         ? FrameCensus::kNoFrame
                         : census.Place(tables.functions[location.frames.back().function].kind,
                                        tables.strings[tables.modules[location.module].path],
                                        location.has_symbol));
  }
  for (const Stack& stack : std::span(tables.stacks).first(stacks.size())) {
    stacks[stack.id].caller = stack.caller;
    stacks[stack.id].place = places[stack.location];
  }
  census.Count(std::move(stacks));
  return census.Totals();
}

std::map<std::string, uint64_t> PassingTallies(std::map<std::string, uint64_t> tallies,
                                               const ProfileTotals& totals) {
  const auto is_of_cuts = [](const auto& tally) { return tally.first.starts_with("truncated."); };
  uint64_t cut = 0;
  for (const auto& tally : tallies) cut += is_of_cuts(tally) ? tally.second : 0;
  std::erase_if(tallies, [&](const auto& tally) {
    return is_of_cuts(tally) ? cut != totals.truncated : tally.first.starts_with("samples.");
  });
  return tallies;
}

RunInfo Narrow(const RunInfo& whole, const Selection& selection) {
  RunInfo info = whole;
  info.start_ns = std::clamp(selection.from_ns, whole.start_ns, whole.end_ns);
  info.end_ns = std::clamp(selection.to_ns, info.start_ns, whole.end_ns);
  if (info.start_unix_ns != 0) info.start_unix_ns += info.start_ns - whole.start_ns;
  return info;
}

}  // namespace

FunctionId LeafFunction(const ProfileTables& tables, StackId stack) {
  return stack == 0 ? 0 : tables.locations[tables.stacks[stack].location].frames.front().function;
}

std::string_view TitleOf(const ProfileTables& tables, const Thread& thread) {
  const auto title = tables.titles.find({thread.pid, thread.process_name});
  return title == tables.titles.end() ? std::string_view() : title->second;
}

std::string_view ShownProcessName(const ProfileTables& tables, const Thread& thread) {
  const std::string_view name = tables.strings[thread.process_name];
  const std::string_view title = TitleOf(tables, thread);
  // Otherwise it is the program's path or its whole name, or the path of a script's interpreter.
  const bool is_own = title.find(' ') != title.npos
                          ? BaseName(title) != name
                          : !title.empty() && BaseName(title) == title && !title.starts_with(name);
  return is_own ? title : name;
}

Activity ActivityOf(const ProfileTables& tables, const Sample& sample) {
  if (sample.state == ThreadState::kRunning) return Activity::kRunning;
  if (sample.state == ThreadState::kWaitingForCpu) return Activity::kWaiting;
  return tables.strings[sample.vm_tag] == kEventLoopTag ? Activity::kIdle : Activity::kBlocked;
}

std::string MeasureName(const RunInfo& info) {
  if (!info.measure.is_time()) return Printable(info.measure.event);
  return info.mode == Mode::kWall ? "wall time" : "CPU time";
}

int64_t PeriodOf(const RunInfo& info) {
  return info.measure.is_time() ? kSecond / std::max<int64_t>(info.rate_hz, 1)
                                : info.measure.period;
}

std::optional<int64_t> LongestTick(const RunInfo& info) {
  return info.measure.is_time() ? std::optional(2 * PeriodOf(info)) : std::nullopt;
}

struct Profile::State {
  State(const RecordSource& from, ProfileOptions with) : source(from), options(std::move(with)) {}

  const RecordSource& source;
  ProfileOptions options;
  Catalog catalog;
  Selection selection;
  RunInfo info;
  ProfileTotals totals;
  std::map<std::string, uint64_t> tallies;
  std::optional<StackShape> reshaped;
  // Each applies to the stacks of the one before. The walk that follows a view's making shows it
  // every sample and wake, so that no later walk adds to the tables.
  std::list<StackView> views;

  Status Walk(FullVisitor visitor) {
    if (visitor.records.sample && !views.empty()) {
      visitor.records.sample = [this, visit = std::move(visitor.records.sample)](Sample sample) {
        for (StackView& view : views) sample.stack = view.Of(sample);
        visit(sample);
      };
    }
    if (visitor.records.wake && !views.empty()) {
      visitor.records.wake = [this, visit = std::move(visitor.records.wake)](Wake wake) {
        // Like a waiter, a waker is shown at the function that called the library.
        for (StackView& view : views)
          wake.stack = view.Of({.stack = wake.stack, .state = ThreadState::kBlocked});
        visit(wake);
      };
    }
    return WalkSource(source, catalog, selection, visitor);
  }

  Status WalkSpans(const SpanVisitor& visit) const {
    return WalkSourceSpans(source, catalog, selection, options, visit);
  }

  Status Select() {
    const Filter& filter = options.filter;
    SpanList spans;
    if (!filter.spans.empty()) {
      ISOPROF_ASSIGN(spans, ListSpans(catalog.tables,
                                      [this](const SpanVisitor& add) { return WalkSpans(add); }));
    }
    ISOPROF_ASSIGN(selection, isoprof::Select(filter, catalog, spans));
    catalog.notes.insert(catalog.notes.begin(), selection.notes.begin(), selection.notes.end());
    return {};
  }
};

Result<Profile> Profile::Load(const RecordSource& source, ProfileOptions options) {
  auto state = std::make_unique<State>(source, std::move(options));
  const Filter& filter = state->options.filter;
  ISOPROF_ASSIGN(state->catalog, ReadCatalog(source));
  ISOPROF_TRY(state->Select());
  state->info = Narrow(state->catalog.info, state->selection);
  ProfileTables& tables = state->catalog.tables;
  std::vector<FrameCensus::Node> stacks(tables.stacks.size());
  const StackShape shape{filter.frames.value_or(FrameKinds())};
  if (shape.frames != FrameKinds() || !filter.hidden.empty())
    state->views.emplace_back(tables, shape, state->selection.hidden);
  FullVisitor totaller = Totaller(tables, state->totals, stacks);
  totaller.progress = state->options.progress;
  if (state->selection.KeepsEvents()) {
    totaller.records.event = nullptr;
    state->totals.events = state->catalog.events;
    state->totals.flows = state->catalog.flows;
  }
  ISOPROF_TRY(state->Walk(totaller));
  ISOPROF_TRY(CheckAnythingSelected(filter, state->catalog, state->totals));
  state->totals.frames = CountFrames(tables, std::move(stacks));
  state->tallies = state->catalog.tallies;
  if (filter.Narrows()) state->tallies = PassingTallies(std::move(state->tallies), state->totals);
  return Profile(std::move(state));
}

Profile::Profile(std::unique_ptr<State> state) : state_(std::move(state)) {}
Profile::Profile(Profile&&) noexcept = default;
Profile& Profile::operator=(Profile&&) noexcept = default;
Profile::~Profile() = default;

Status Profile::Reshape(const StackShape& shape) {
  state_->reshaped = shape;
  state_->views.emplace_back(state_->catalog.tables, shape);
  return Walk({.sample = [](const Sample&) {}, .wake = [](const Wake&) {}});
}

const std::optional<StackShape>& Profile::reshaped() const { return state_->reshaped; }
Cores Profile::cores() const { return state_->options.cores; }
const Filter& Profile::filter() const { return state_->options.filter; }
const std::vector<std::string>& Profile::span_names() const { return state_->selection.span_names; }
const std::vector<bool>& Profile::focused() const { return state_->selection.focused; }
int64_t Profile::origin_ns() const { return state_->catalog.info.start_ns; }
const RunInfo& Profile::info() const { return state_->info; }
const ProfileTables& Profile::tables() const { return state_->catalog.tables; }
const ProfileTotals& Profile::totals() const { return state_->totals; }
const std::map<std::string, uint64_t>& Profile::tallies() const { return state_->tallies; }
const std::map<std::string, uint64_t>& Profile::unfiltered_tallies() const {
  return state_->catalog.tallies;
}
const std::vector<std::string>& Profile::notes() const { return state_->catalog.notes; }

Status Profile::Walk(const ProfileVisitor& visitor) const {
  return state_->Walk({.records = visitor, .progress = state_->options.progress});
}

Status Profile::WalkInOrder(const ProfileVisitor& visitor) const {
  const ProfileOptions& options = state_->options;
  TimeOrder order(visitor, options.scratch, options.cores);
  FullVisitor collector = order.Collector();
  collector.progress = options.progress;
  ISOPROF_TRY(state_->Walk(collector));
  return order.Finish();
}

Status Profile::WalkSpans(const SpanVisitor& visit) const { return state_->WalkSpans(visit); }

Status Profile::WalkSpansInOrder(const SpanVisitor& visit) const {
  const State& state = *state_;
  return WalkSourceSpansInOrder(state.source, state.catalog, state.selection, state.options, visit);
}

Status Profile::Replay(RecordSink& sink) const {
  Replayer replayer(tables(), sink);
  const auto send = [&](const auto& record) { replayer.Send(record); };
  FullVisitor visitor{.records = {send, send, [&](const Loss& loss) { sink.OnLoss(loss); }, send},
                      .idle = send,
                      .release = [&](const Release& release) { sink.OnRelease(release); },
                      .progress = state_->options.progress};
  // A part of the recording names only the wakers of its own waits.
  std::optional<Wakes> wakes;
  std::set<const Wake*> sent;
  if (filter().Narrows() || filter().isolate_handle != 0) {
    ISOPROF_ASSIGN(wakes, Wakes::Read(*this));
    visitor.records.wake = nullptr;
    visitor.records.sample = [&](const Sample& sample) {
      send(sample);
      if (const Wake* wake = wakes->Of(sample); wake && sent.insert(wake).second) send(*wake);
    };
  }
  sink.OnInfo(info());
  ISOPROF_TRY(state_->Walk(visitor));
  for (const auto& [name, total] : tallies()) sink.OnTally(name, total);
  for (const std::string& note : notes()) sink.OnNote(note);
  return {};
}

}  // namespace isoprof
