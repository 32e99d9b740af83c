// Names one process's generated code from its jitdump and its perf map.
//
// A jitdump has times and lines, but a runtime may buffer it for long. A perf map has no times, but
// one that is read as it grows tells, to within a round, when an address gets new code. So a
// sampled address gets its location at once, named by the best that is known; and where a log may
// still tell more, the location is defined again when it has.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/units.h"
#include "compat/process.h"
#include "recorder/growing_file.h"
#include "recorder/jit_code.h"
#include "recorder/tables.h"
#include "symbols/binary.h"

namespace isoprof {

class JitLogs {
 public:
  struct Source {
    std::shared_ptr<const FileView> files;
    uint32_t pid = 0;
    uint32_t local_pid = 0;
    int64_t started_unix_ns = 0;
    int64_t clock_offset_ns = 0;
  };
  // After so long, a log that is written promptly has named a sample.
  static constexpr int64_t kTimeToSettle = 550 * kMillisecond;
  using Namer = std::function<NamedFrame(std::string_view)>;

  JitLogs(Tables& tables, Source source, Namer namer)
      : tables_(tables), source_(std::move(source)), namer_(std::move(namer)) {}

  void OpenJitdump(const std::string& path);
  // Before the captures of a round.
  void Read(int64_t now_ns);
  // A file is about to be written. Samples before the horizon wait no longer for a better name.
  void Checkpoint(int64_t horizon_ns);
  void Forget() { sites_.clear(); }
  // Reads to the end, and settles every name.
  void Finish(int64_t now_ns);

  // The code as of the last capture, as far as it is known.
  JitCode& current() { return current_; }
  LocationId LocationOf(uint64_t address, int64_t time_ns);
  bool has_names() const { return serial_ != 0; }

 private:
  // An address, for as long as it is taken to hold the same code.
  struct Site {
    CachedId location;
    uint64_t address = 0;
    uint64_t serial = 0;  // of the function that it was named for; 0 for none
    std::string guess;    // that function's name, if the perf map gave it
    int64_t first_ns = 0;
    int64_t last_ns = 0;
  };

  void ReadLogs(int64_t now_ns, bool all);
  void NoteRefusal();
  void AddFromMap(LoggedCode code);
  void AddFromJitdump(LoggedCode code);
  JitCode::Function FunctionOf(LoggedCode code);
  void Settle(int64_t now_ns, bool all);
  void SettleByJitdump(const Site& site);
  void Define(LocationId id, uint64_t address, const JitCode::Function* function);
  bool MayBeStale() const { return jitdump_ && jitdump_lags_ && !has_map_entries_; }

  Tables& tables_;
  Source source_;
  const Namer namer_;
  std::optional<GrowingFile<JitdumpReader>> jitdump_;
  std::optional<GrowingFile<PerfMapReader>> map_;
  std::string map_refusal_;  // why a map that is there was passed over
  bool was_sampled_ = false;
  int64_t read_ns_ = 0;  // when the logs were last read
  int64_t next_look_ns_ = 0;
  int64_t given_up_ns_ = 0;
  int64_t jitdump_ns_ = 0;  // it is complete up to this time
  bool jitdump_lags_ = false;
  bool has_map_entries_ = false;
  uint64_t serial_ = 0;

  JitCode current_;
  JitCode exact_;  // the jitdump alone, as of the site that is being settled
  std::unordered_map<uint64_t, std::shared_ptr<Site>> sites_;
  std::deque<std::shared_ptr<Site>> unsettled_;  // the oldest first
};

}  // namespace isoprof
