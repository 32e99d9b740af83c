#include "recorder/jit_logs.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"

namespace isoprof {
namespace {

constexpr size_t kBytesPerRound = 8 << 20;
constexpr size_t kMostUnread = size_t{1} << 30;
constexpr size_t kMaxSites = 200'000;
constexpr int64_t kLookInterval = 50 * kMillisecond;
// With only a late jitdump, nothing tells when an address gets new code. Then a site serves for so
// long, and has no name if the code turns out to have changed between its samples.
constexpr int64_t kSiteLife = 250 * kMillisecond;

}  // namespace

void JitLogs::OpenJitdump(const std::string& path) {
  if (jitdump_) return;
  Result<File> file = source_.files->OpenLog(path, 0);
  if (!file.ok()) return tables_.Note("no names from the jitdump: " + file.error().message);
  jitdump_.emplace(std::move(*file));
  ReadLogs(read_ns_, false);
  // A runtime that writes at once has written its header before it maps the file.
  jitdump_lags_ = jitdump_lags_ || jitdump_->is_empty();
}

void JitLogs::Read(int64_t now_ns) {
  current_.AdvanceTo(read_ns_);
  ReadLogs(now_ns, false);
  Settle(now_ns, false);
}

void JitLogs::Checkpoint(int64_t horizon_ns) {
  given_up_ns_ = horizon_ns;
  NoteRefusal();
}

// Not when it is first seen, since a runtime that is starting may yet replace an old map.
void JitLogs::NoteRefusal() {
  if (!map_ && !jitdump_ && !map_refusal_.empty())
    tables_.Note("generated code has no names: " + map_refusal_);
}

void JitLogs::ReadLogs(int64_t now_ns, bool all) {
  if (!map_ && (all || now_ns >= next_look_ns_)) {
    next_look_ns_ = now_ns + kLookInterval;
    source_.files = FileView::Of(source_.pid, source_.files);
    // A map that is older than the process is that of an earlier one with its pid.
    const std::string path = PerfMapPath(source_.local_pid);
    Result<File> file = source_.files->OpenLog(path, source_.started_unix_ns);
    if (file.ok()) {
      map_.emplace(std::move(*file));
    } else if (was_sampled_ && source_.files->Has(path)) {
      // Without the pid, many processes make one note.
      map_refusal_ = file.error().message;
      if (const size_t at = map_refusal_.find(path); at != std::string::npos)
        map_refusal_.replace(at, path.size(), "a perf map");
    }
  }
  const auto read = [&](auto& log, void (JitLogs::*add)(LoggedCode)) {
    if (log.Unread() > kMostUnread) {
      return tables_.Note(Printable(log.path()) + " has over " + FormatSize(kMostUnread) +
                          " that is new, which was not read");
    }
    log.Read(all ? kMostUnread : kBytesPerRound,
             [&](LoggedCode code) { (this->*add)(std::move(code)); });
  };
  if (map_ && map_->RewindIfRewritten()) current_ = {};
  if (map_) read(*map_, &JitLogs::AddFromMap);
  if (jitdump_) read(*jitdump_, &JitLogs::AddFromJitdump);
  read_ns_ = now_ns;
}

JitCode::Function JitLogs::FunctionOf(LoggedCode code) {
  return {.start = code.start,
          .size = code.size,
          .name = std::move(code.name),
          .serial = ++serial_,
          .moved_from = code.moved_from,
          .file = std::move(code.file),
          .lines = std::move(code.lines)};
}

void JitLogs::AddFromMap(LoggedCode code) {
  if (!std::exchange(has_map_entries_, true)) current_ = {};
  current_.Change(read_ns_, FunctionOf(std::move(code)));
}

void JitLogs::AddFromJitdump(LoggedCode code) {
  int64_t time_ns = code.time_ns - source_.clock_offset_ns;
  // The format only recommends the monotonic clock. A time past any uptime is the calendar's.
  constexpr int64_t kThirtyYears = 1'000'000'000 * kSecond;
  if (code.time_ns == 0 || time_ns > kThirtyYears) time_ns = read_ns_;
  jitdump_lags_ = jitdump_lags_ || time_ns < read_ns_ - kLookInterval;
  jitdump_ns_ = std::max(jitdump_ns_, time_ns);
  JitCode::Function function = FunctionOf(std::move(code));
  if (!has_map_entries_) current_.Change(time_ns, function);
  exact_.Change(time_ns, std::move(function));
}

LocationId JitLogs::LocationOf(uint64_t address, int64_t time_ns) {
  was_sampled_ = true;
  const JitCode::Function* function = current_.Find(address);
  const uint64_t serial = function ? function->serial : 0;
  if (sites_.size() >= kMaxSites) sites_.clear();
  std::shared_ptr<Site>& site = sites_[address];
  if (!site || site->serial != serial || !tables_.IsCurrent(site->location) ||
      (MayBeStale() && time_ns - site->first_ns > kSiteLife)) {
    site = std::make_shared<Site>(Site{.address = address, .serial = serial, .first_ns = time_ns});
    site->location = tables_.Cache(tables_.NewLocationId());
    if (function && has_map_entries_) site->guess = function->name;
    Define(site->location.id, address, function);
    if (!function || (jitdump_ && (jitdump_lags_ || has_map_entries_))) unsettled_.push_back(site);
  }
  site->last_ns = time_ns;
  return site->location.id;
}

void JitLogs::Settle(int64_t now_ns, bool all) {
  for (; !unsettled_.empty(); unsettled_.pop_front()) {
    const Site& site = *unsettled_.front();
    const bool must =
        all || unsettled_.size() > kMaxSites || site.last_ns + kTimeToSettle < given_up_ns_;
    if (jitdump_ && !jitdump_->is_empty()) {
      if (!must && site.first_ns + kSiteLife > (jitdump_lags_ ? jitdump_ns_ : now_ns - kSiteLife))
        return;
      SettleByJitdump(site);
    } else if (const JitCode::Function* function = current_.Find(site.address)) {
      if (!must && jitdump_) return;
      if (site.serial == 0) Define(site.location.id, site.address, function);
    } else if (!must) {
      return;
    }
  }
  exact_.AdvanceTo(now_ns - kSiteLife);
}

void JitLogs::SettleByJitdump(const Site& site) {
  exact_.AdvanceTo(site.first_ns);
  const JitCode::Function* function = exact_.Find(site.address);
  // A runtime that is killed, or runs on, has not written the jitdump's end.
  const bool covered = site.first_ns <= jitdump_ns_;
  if (!site.guess.empty() && (!function || (!covered && function->name != site.guess))) return;
  if (!function && has_map_entries_) function = current_.Find(site.address);
  if (exact_.ChangesUntil(site.address, std::min(site.last_ns, site.first_ns + kSiteLife))) {
    tables_.Tally("jit.replaced_between_samples");
    function = nullptr;
  }
  Define(site.location.id, site.address, function);
}

void JitLogs::Define(LocationId id, uint64_t address, const JitCode::Function* function) {
  NamedFrame named = function ? namer_(function->name) : NamedFrame{"[unknown]"};
  if (named.function.empty()) named.function = "(anonymous)";
  named.line = named.function_line;
  if (function && !function->lines.empty() &&
      (named.file.empty() || function->name.find(function->file) != std::string::npos)) {
    const auto after = std::partition_point(
        function->lines.begin(), function->lines.end(),
        [&](CodeLine line) { return line.offset <= address - function->start; });
    if (after != function->lines.begin() && (after - 1)->line != 0) named.line = (after - 1)->line;
    if (named.file.empty()) named.file = function->file;
  }
  const Frame frame{tables_.String(named.function), tables_.String(named.file), named.line,
                    named.function_line};
  tables_.sink().OnLocation({.id = id,
                             .kind = FrameKind::kJit,
                             .frames = {&frame, 1},
                             .has_symbol = function != nullptr});
}

void JitLogs::Finish(int64_t now_ns) {
  ReadLogs(now_ns, true);
  current_.AdvanceTo(INT64_MAX);
  Settle(now_ns, true);
  NoteRefusal();
  if (map_ && map_->reader().bad_entries() + map_->reader().is_mid_entry() != 0) {
    tables_.Tally("perf_map.bad_lines",
                  map_->reader().bad_entries() + map_->reader().is_mid_entry());
  }
  if (jitdump_ && jitdump_->reader().bad_entries() != 0)
    tables_.Note(Printable(jitdump_->path()) + " is damaged, and was read only up to there");
  const bool has_jitdump = jitdump_ && !jitdump_->is_empty();
  if (has_map_entries_ && !has_jitdump && current_.overlaps() != 0) {
    tables_.Note(Printable(map_->path()) + " has no times, and entries that overlap (" +
                 FormatCount(current_.overlaps()) +
                 "). Each counts from when it was read, so names "
                 "may be wrong if the runtime writes late; a jitdump has times");
  }
  if (MayBeStale() && (jitdump_->reader().is_mid_entry() || jitdump_->is_empty())) {
    tables_.Note(Printable(jitdump_->path()) +
                 " lacks its end, so the newest code may have no name or an older one; a perf map "
                 "beside it cures that");
  }
  jitdump_.reset();
  map_.reset();
  map_refusal_.clear();
  current_ = {};
  exact_ = {};
  sites_ = {};
}

}  // namespace isoprof
