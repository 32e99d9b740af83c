#include "runtimes/code_logs/code_logs.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "compat/clock.h"
#include "runtimes/named_frame.h"

namespace isoprof {
namespace {

constexpr size_t kMaxSites = 200'000;
constexpr int64_t kLookInterval = 50 * kMillisecond;
constexpr int64_t kLongestLookInterval = 5 * kSecond;
// After so long, a log that is written promptly has named a sample.
constexpr int64_t kTimeToSettle = 550 * kMillisecond;
// With only a late jitdump, nothing tells when an address gets new code. Then a site serves for so
// long, and has no name if the code turns out to have changed between its samples.
constexpr int64_t kSiteLife = 250 * kMillisecond;

}  // namespace

CodeLogs::CodeLogs(VmHost& host)
    : host_(host), files_(std::make_shared<LogFiles>(host.pid(), host.local_pid())) {
  ReadUntil(INT64_MAX);
}

void CodeLogs::OnMapping(const Mapping& mapping) {
  if (!files_ || !IsJitdumpPath(mapping.path)) return;
  host_.files().Post([files = files_, path = mapping.path](const TargetFiles::View& view) {
    return files->OpenJitdump(*view, path), true;
  });
  // A read that is under way lacks the jitdump, and so must not count as whole.
  lacks_jitdump_ = reading_ != nullptr;
  read_ns_ = std::min(read_ns_, host_.begin_ns());
  if (!reading_) ReadUntil(INT64_MAX);
}

const Errand* CodeLogs::ReadUntil(int64_t time_ns, bool is_last) {
  if (reading_ && reading_->is_over()) {
    const auto done = std::exchange(reading_, nullptr);
    // Without memory or threads, another read would fail too.
    if (!done->result()) return nullptr;
    TakeIn(*done->result());
  }
  if (!files_ || read_ns_ >= time_ns) return nullptr;
  if (reading_) return reading_.get();
  const bool looks = map_.path.empty() && (is_last || MonotonicNow() >= next_look_ns_);
  const auto read = [files = files_, looks,
                     has_gone = is_last && host_.has_exited()](const TargetFiles::View& view) {
    return files->Read(*view, looks, has_gone);
  };
  if (looks) {
    // Most runtimes never write a map, and those that do begin at once.
    const int64_t now_ns = MonotonicNow();
    next_look_ns_ =
        now_ns + std::clamp((now_ns - made_ns_) / 8, kLookInterval, kLongestLookInterval);
  }
  reading_ = looks ? host_.files().PostWithFreshView(read) : host_.files().Post(read);
  return reading_.get();
}

void CodeLogs::TakeIn(LogNews& news) {
  for (const std::string& note : news.notes) tables_.Note(note);
  // A runtime that writes at once has written its header before it maps the file, and leaves whole
  // records in it.
  if (!news.jitdump.path.empty() &&
      (news.jitdump.is_empty || (news.jitdump.is_mid_entry && !news.has_more)))
    jitdump_lags_ = true;
  map_ = std::move(news.map);
  jitdump_ = std::move(news.jitdump);
  map_refusal_ = std::move(news.map_refusal);
  if (news.is_map_new || (!news.from_map.empty() && !std::exchange(has_map_entries_, true)))
    current_ = {};
  for (LoggedCode& code : news.from_map) current_.Change(logged_ns_, FunctionOf(std::move(code)));
  for (LoggedCode& code : news.from_jitdump) AddFromJitdump(std::move(code));
  if (news.has_more) return;
  logged_ns_ = news.time_ns;
  if (!std::exchange(lacks_jitdump_, false)) read_ns_ = news.time_ns;
}

const Errand* CodeLogs::Awaits(const Capture& capture, CodeMap&) {
  return HasAnythingToRead() ? ReadUntil(static_cast<int64_t>(capture.header.time_ns)) : nullptr;
}

// With no log, there is only the next look for one.
bool CodeLogs::HasAnythingToRead() const {
  return has_log() || reading_ || MonotonicNow() >= next_look_ns_;
}

void CodeLogs::AdvanceTo(int64_t time_ns) { current_.AdvanceTo(capture_ns_ = time_ns); }

std::optional<GeneratedFunction> CodeLogs::FunctionAt(uint64_t address) {
  JitCode::Function* function = current_.Find(address);
  if (!function) return std::nullopt;
  // Not when it is logged, since its runtime may not have been recognized by then.
  if (function->source == 0) {
    const NamedFrame named = host_.NameLoggedCode(function->name);
    function->source = std::hash<std::string>()(named.function + named.file) +
                       (size_t{named.function_line} << 20) + named.function_column;
  }
  return GeneratedFunction{function->start, true, function->source};
}

const FrameRule* CodeLogs::RuleAt(uint64_t address) {
  if (!has_rules_) return nullptr;
  const JitCode::Function* function = current_.Find(address);
  if (!function) return trampolines_.RuleOfUnlogged(address);
  return function->rules ? RuleAtOffset(*function->rules, address - function->start) : nullptr;
}

bool CodeLogs::EndRound(const ReaderRound& round) {
  if (has_log() || reading_ || (!unsettled_.empty() && HasAnythingToRead()))
    ReadUntil(round.now_ns - kLookInterval);
  const int64_t settled_ns = std::min(round.settled_ns, read_ns_);
  current_.AdvanceTo(settled_ns);
  Settle(settled_ns, false);
  return true;
}

int64_t CodeLogs::Checkpoint(int64_t now_ns, int64_t horizon_ns) {
  given_up_ns_ = horizon_ns;
  // A user may have had a map written just for this piece.
  if (!unsettled_.empty()) next_look_ns_ = 0;
  NoteRefusal();
  return now_ns + kTimeToSettle;
}

// Not when it is first seen, since a runtime that is starting may yet replace an old map.
void CodeLogs::NoteRefusal() {
  if (was_sampled_ && !map_refusal_.empty())
    tables_.Note("generated code has no names: " + map_refusal_);
}

JitCode::Function CodeLogs::FunctionOf(LoggedCode code) {
  trampolines_.Complete(code);
  has_rules_ = has_rules_ || code.rules;
  return {.start = code.start,
          .size = code.size,
          .name = std::move(code.name),
          .serial = ++serial_,
          .moved_from = code.moved_from,
          .file = std::move(code.file),
          .lines = std::move(code.lines),
          .rules = std::move(code.rules)};
}

void CodeLogs::AddFromJitdump(LoggedCode code) {
  int64_t time_ns = code.time_ns - clock_offset_ns_;
  // The format only recommends the monotonic clock. A time past any uptime is the calendar's.
  constexpr int64_t kThirtyYears = 1'000'000'000 * kSecond;
  if (code.time_ns == 0 || time_ns > kThirtyYears) time_ns = logged_ns_;
  jitdump_lags_ = jitdump_lags_ || time_ns < logged_ns_ - kLookInterval;
  jitdump_ns_ = std::max(jitdump_ns_, time_ns);
  JitCode::Function function = FunctionOf(std::move(code));
  if (!has_map_entries_) current_.Change(time_ns, function);
  exact_.Change(time_ns, std::move(function));
}

LocationId CodeLogs::LocationOf(uint64_t address, bool is_in_module) {
  if (is_in_module) return 0;
  was_sampled_ = true;
  // The capture could wait no longer for the logs, and the code that they last told of may be gone.
  if ((has_map_entries_ || has_jitdump()) && read_ns_ < capture_ns_) return 0;
  const JitCode::Function* function = current_.Find(address);
  const uint64_t serial = function ? function->serial : 0;
  auto& sites = sites_.In(tables_);
  if (sites.size() >= kMaxSites) sites.clear();
  std::shared_ptr<Site>& site = sites[address];
  if (!site || site->serial != serial ||
      (MayBeStale() && capture_ns_ - site->first_ns > kSiteLife)) {
    site = std::make_shared<Site>(Site{.location = tables_.NewLocationId(),
                                       .address = address,
                                       .serial = serial,
                                       .first_ns = capture_ns_});
    if (function && has_map_entries_) site->guess = function->name;
    Define(site->location, address, function);
    if (!function || (has_jitdump() && (jitdump_lags_ || has_map_entries_)))
      unsettled_.push_back(site);
  }
  site->last_ns = capture_ns_;
  return site->location;
}

void CodeLogs::Settle(int64_t now_ns, bool all) {
  for (; !unsettled_.empty(); unsettled_.pop_front()) {
    const Site& site = *unsettled_.front();
    const bool must =
        all || unsettled_.size() > kMaxSites || site.last_ns + kTimeToSettle < given_up_ns_;
    if (!jitdump_.is_empty) {
      // Code that it lacks shows that it lags, even if its buffer ended with a record.
      const bool waits = jitdump_lags_ || site.serial == 0;
      if (!must && site.first_ns + kSiteLife > (waits ? jitdump_ns_ : now_ns - kSiteLife)) return;
      SettleByJitdump(site);
    } else if (const JitCode::Function* function = current_.Find(site.address)) {
      if (!must && has_jitdump()) return;
      if (site.serial == 0) Define(site.location, site.address, function);
    } else if (!must) {
      return;
    }
  }
  exact_.AdvanceTo(now_ns - kSiteLife);
}

void CodeLogs::SettleByJitdump(const Site& site) {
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
  Define(site.location, site.address, function);
}

void CodeLogs::Define(LocationId id, uint64_t address, const JitCode::Function* function) {
  NamedFrame named = function ? host_.NameLoggedCode(function->name) : NamedFrame{"[unknown]"};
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
  const Frame frame = DefineFrame(named, tables_);
  tables_.sink().OnLocation({.id = id,
                             .kind = FrameKind::kJit,
                             .frames = {&frame, 1},
                             .has_symbol = function != nullptr});
}

bool CodeLogs::End(int64_t, const ReaderRound& round) {
  constexpr int64_t kPatience = 2 * kSecond;
  constexpr int64_t kLongestEnd = 30 * kSecond;
  if (!files_) return true;
  if (ending_ns_ == 0) ending_ns_ = MonotonicNow();
  const Errand* reading = ReadUntil(ending_ns_, true);
  if (reading && reading->StuckFor() < kPatience && round.now_ns - ending_ns_ < kLongestEnd)
    return false;
  if (reading) tables_.Note("a jitdump or perf map could not be read to its end in time");
  current_.AdvanceTo(INT64_MAX);
  Settle(round.now_ns, true);
  NoteRefusal();
  NoteFlaws();
  // Closing a file can block too.
  host_.files().Post([files = std::move(files_)](const TargetFiles::View&) { return true; });
  reading_ = nullptr;
  map_refusal_.clear();
  current_ = {};
  exact_ = {};
  sites_ = {};
  return true;
}

void CodeLogs::NoteFlaws() {
  if (const uint64_t bad_lines = map_.bad_entries + map_.is_mid_entry; bad_lines != 0)
    tables_.Tally("perf_map.bad_lines", bad_lines);
  if (jitdump_.bad_entries != 0)
    tables_.Note(Printable(jitdump_.path) + " is damaged, and was read only up to there");
  if (has_map_entries_ && jitdump_.is_empty && current_.overlaps() != 0) {
    tables_.Note(Printable(map_.path) + " has no times, and entries that overlap (" +
                 FormatCount(current_.overlaps()) +
                 "). Each counts from when it was read, so names "
                 "may be wrong if the runtime writes late; a jitdump has times");
  }
  if (MayBeStale() && (jitdump_.is_mid_entry || jitdump_.is_empty)) {
    tables_.Note(Printable(jitdump_.path) +
                 " lacks its end, so the newest code may have no name or an older one; a perf map "
                 "beside it cures that");
  }
}

}  // namespace isoprof
