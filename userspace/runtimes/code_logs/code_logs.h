// The reader that names one process's generated code from its jitdump and its perf map.
//
// A jitdump has times and lines, but a runtime may buffer it for long. A perf map has no times, but
// one that is read as it grows tells, to within a round, when an address gets new code. So a
// capture waits for a read that began after it, and its addresses then get their locations, named
// by the best that is known. Where a log may still tell more, the location is defined again when it
// has.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <unordered_map>

#include "compat/clock.h"
#include "runtimes/code_logs/log_files.h"
#include "runtimes/code_logs/python_trampolines.h"
#include "runtimes/jit_code.h"
#include "runtimes/vm_reader.h"

namespace isoprof {

class CodeLogs final : public VmReader {
 public:
  explicit CodeLogs(VmHost& host);

  void OnMapping(const Mapping& mapping) override;
  const Errand* Awaits(const Capture& capture, CodeMap&) override;
  void AdvanceTo(int64_t time_ns) override;
  std::optional<GeneratedFunction> FunctionAt(uint64_t address) override;
  const FrameRule* RuleAt(uint64_t address) override;
  LocationId LocationOf(uint64_t address, bool is_in_module) override;
  bool HasLoggedCode() const override { return serial_ != 0; }

  bool EndRound(const ReaderRound& round) override;
  int64_t Checkpoint(int64_t now_ns, int64_t horizon_ns) override;
  bool End(int64_t end_ns, const ReaderRound& round) override;

 private:
  // An address, for as long as it is taken to hold the same code.
  struct Site {
    LocationId location = 0;
    uint64_t address = 0;
    uint64_t serial = 0;  // of the function that it was named for; 0 for none
    std::string guess;    // that function's name, if the perf map gave it
    int64_t first_ns = 0;
    int64_t last_ns = 0;
  };

  // Takes in the last read. Returns the one that is under way, if the logs have yet to be read up
  // to that time.
  const Errand* ReadUntil(int64_t time_ns, bool is_last = false);
  void TakeIn(LogNews& news);
  void AddFromJitdump(LoggedCode code);
  JitCode::Function FunctionOf(LoggedCode code);
  void Settle(int64_t now_ns, bool all);
  void SettleByJitdump(const Site& site);
  void Define(LocationId id, uint64_t address, const JitCode::Function* function);
  void NoteRefusal();
  void NoteFlaws();
  bool has_jitdump() const { return !jitdump_.path.empty(); }
  bool has_log() const { return has_jitdump() || !map_.path.empty(); }
  bool HasAnythingToRead() const;
  bool MayBeStale() const { return has_jitdump() && jitdump_lags_ && !has_map_entries_; }

  VmHost& host_;
  Tables& tables_ = host_.tables();
  const int64_t clock_offset_ns_ = host_.clock_offset_ns();
  std::shared_ptr<LogFiles> files_;  // null once all is settled
  std::shared_ptr<Pending<LogNews>> reading_;
  LogState map_;
  LogState jitdump_;
  std::string map_refusal_;
  bool was_sampled_ = false;
  int64_t logged_ns_ = 0;  // when the open logs were last read to their ends
  int64_t read_ns_ = 0;    // the same, for all the logs that are known
  bool lacks_jitdump_ = false;
  const int64_t made_ns_ = MonotonicNow();
  int64_t next_look_ns_ = 0;
  int64_t ending_ns_ = 0;
  int64_t given_up_ns_ = 0;
  int64_t jitdump_ns_ = 0;  // it is complete up to this time
  bool jitdump_lags_ = false;
  bool has_map_entries_ = false;
  bool has_rules_ = false;
  PythonTrampolines trampolines_;
  uint64_t serial_ = 0;
  int64_t capture_ns_ = 0;
  JitCode current_;  // as of that capture, as far as it is known
  JitCode exact_;    // the jitdump alone, as of the site that is being settled
  PerGeneration<std::unordered_map<uint64_t, std::shared_ptr<Site>>> sites_;
  std::deque<std::shared_ptr<Site>> unsettled_;  // the oldest first
};

}  // namespace isoprof
