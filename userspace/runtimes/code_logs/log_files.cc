#include "runtimes/code_logs/log_files.h"

#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "compat/clock.h"

namespace isoprof {

void LogFiles::OpenJitdump(const FileView& view, const std::string& path) {
  if (jitdump_) return;
  Result<File> file = view.OpenLog(path, 0);
  if (file.ok()) {
    jitdump_.emplace(std::move(*file));
  } else {
    notes_.push_back("no names from the jitdump: " + file.error().message);
  }
}

void LogFiles::LookForMap(const FileView& view) {
  // A map that is older than the process is that of an earlier one with its pid.
  if (!started_unix_ns_) started_unix_ns_ = view.StartTimeOf(pid_);
  const std::string path = PerfMapPath(local_pid_);
  Result<File> file = view.OpenLog(path, *started_unix_ns_);
  if (file.ok()) {
    map_.emplace(std::move(*file));
  } else if (view.Has(path)) {
    // Without the pid, many processes make one note.
    map_refusal_ = file.error().message;
    if (const size_t at = map_refusal_.find(path); at != std::string::npos)
      map_refusal_.replace(at, path.size(), "a perf map");
  }
}

LogNews LogFiles::Read(const FileView& view, bool looks_for_map, bool writer_has_gone) {
  // The draining thread takes in so much within a few milliseconds.
  constexpr size_t kBytesPerRead = 1 << 20;
  constexpr size_t kMostUnread = size_t{1} << 30;
  LogNews news{.time_ns = MonotonicNow(), .notes = std::exchange(notes_, {})};
  if (!map_ && looks_for_map) LookForMap(view);
  const auto read = [&](auto& log, std::vector<LoggedCode>& entries) {
    const auto keep = [&](LoggedCode code) { entries.push_back(std::move(code)); };
    if (const uint64_t unread = log.Unread(); unread > kMostUnread) {
      news.notes.push_back(Printable(log.path()) + " has over " + FormatSize(kMostUnread) +
                           " that is new, which was not read");
    } else if (unread != 0) {
      log.Read(kBytesPerRead, keep);
      news.has_more = news.has_more || (unread > kBytesPerRead && log.Unread() != 0);
    }
    if (writer_has_gone && log.Unread() == 0) log.End(keep);
    return LogState{log.path(), log.is_empty(), log.reader().is_mid_entry(),
                    log.reader().bad_entries()};
  };
  news.is_map_new = map_ && map_->RewindIfRewritten();
  if (map_) news.map = read(*map_, news.from_map);
  if (jitdump_) news.jitdump = read(*jitdump_, news.from_jitdump);
  if (!map_ && !jitdump_) news.map_refusal = map_refusal_;
  return news;
}

}  // namespace isoprof
