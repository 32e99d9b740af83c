#include "profile/profile.h"

#include <algorithm>
#include <utility>

#include "profile/catalog.h"
#include "profile/replayer.h"
#include "profile/selection.h"
#include "profile/time_order.h"
#include "profile/walker.h"

namespace isoprof {
namespace {

FullVisitor Totaller(ProfileTotals& totals, std::vector<FrameCensus::Node>& stacks) {
  FullVisitor visitor{.carries_counters = false};
  visitor.records.sample = [&](const Sample& sample) {
    ++totals.samples;
    totals.weight_ns += sample.weight_ns;
    ++stacks[sample.stack].samples;
  };
  visitor.records.event = [&](const Event&) { ++totals.events; };
  visitor.records.loss = [&](const Loss& loss) {
    totals.lost += loss.samples;
    totals.lost_weight_ns += loss.weight_ns;
  };
  visitor.stack = [&](const StackFacts& stack) {
    totals.truncated += stack.truncated;
    totals.named += stack.named;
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
  for (const Stack& stack : tables.stacks) {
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

// Reports a walk's progress as one half of a larger job.
std::function<void(double)> Half(const std::function<void(double)>& progress, double base) {
  if (!progress) return {};
  return [&progress, base](double share) { progress(base + share / 2); };
}

}  // namespace

struct Profile::State {
  State(const RecordSource& from, ProfileOptions with) : source(from), options(std::move(with)) {}

  const RecordSource& source;
  ProfileOptions options;
  Catalog catalog;
  Selection selection;
  RunInfo info;
  ProfileTotals totals;
  std::map<std::string, uint64_t> tallies;

  Status Walk(const FullVisitor& visitor) const {
    return WalkSource(source, catalog, selection, visitor);
  }
};

Result<Profile> Profile::Load(const RecordSource& source, ProfileOptions options) {
  auto state = std::make_unique<State>(source, std::move(options));
  const Filter& filter = state->options.filter;
  ISOPROF_ASSIGN(state->catalog, ReadCatalog(source));
  ISOPROF_ASSIGN(state->selection, Select(filter, state->catalog));
  state->info = Narrow(state->catalog.info, state->selection);
  std::vector<FrameCensus::Node> stacks(state->catalog.tables.stacks.size());
  FullVisitor totaller = Totaller(state->totals, stacks);
  totaller.progress = state->options.progress;
  ISOPROF_TRY(state->Walk(totaller));
  ISOPROF_TRY(CheckAnythingSelected(filter, state->catalog, state->totals));
  state->totals.frames = CountFrames(state->catalog.tables, std::move(stacks));
  state->tallies = state->catalog.tallies;
  if (filter.Narrows()) state->tallies = PassingTallies(std::move(state->tallies), state->totals);
  return Profile(std::move(state));
}

Profile::Profile(std::unique_ptr<State> state) : state_(std::move(state)) {}
Profile::Profile(Profile&&) noexcept = default;
Profile& Profile::operator=(Profile&&) noexcept = default;
Profile::~Profile() = default;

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
  TimeOrder order(visitor, options.scratch);
  ISOPROF_TRY(state_->Walk({.records = order.Collector(), .progress = Half(options.progress, 0)}));
  return order.Deliver(Half(options.progress, 0.5));
}

Status Profile::Replay(RecordSink& sink) const {
  Replayer replayer(tables(), sink);
  const auto send = [&](const auto& record) { replayer.Send(record); };
  sink.OnInfo(info());
  ISOPROF_TRY(state_->Walk({.records = {send, send, [&](const Loss& loss) { sink.OnLoss(loss); }},
                            .idle = send,
                            .progress = state_->options.progress}));
  for (const auto& [name, total] : tallies()) sink.OnTally(name, total);
  for (const std::string& note : notes()) sink.OnNote(note);
  return {};
}

}  // namespace isoprof
