// The files in which one process names its generated code: its jitdump and its perf map. Only
// errands of the process's own lane use this.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compat/process.h"
#include "runtimes/code_logs/growing_file.h"

namespace isoprof {

struct LogState {
  std::string path;  // empty unless it is open
  bool is_empty = true;
  bool is_mid_entry = false;
  uint64_t bad_entries = 0;
};

// What one read has found.
struct LogNews {
  int64_t time_ns = 0;      // at which it began
  bool has_more = false;    // else all that was written by that time has been read
  bool is_map_new = false;  // the map was written anew, so its earlier entries are void
  std::vector<LoggedCode> from_map;
  std::vector<LoggedCode> from_jitdump;
  LogState map;
  LogState jitdump;
  std::string map_refusal;  // why a map that is there was passed over
  std::vector<std::string> notes;
};

class LogFiles {
 public:
  LogFiles(uint32_t pid, uint32_t local_pid) : pid_(pid), local_pid_(local_pid) {}

  void OpenJitdump(const FileView& view, const std::string& path);
  // Reads a bounded part of what is new.
  LogNews Read(const FileView& view, bool looks_for_map, bool writer_has_gone);

 private:
  void LookForMap(const FileView& view);

  const uint32_t pid_;
  const uint32_t local_pid_;
  std::optional<int64_t> started_unix_ns_;
  std::optional<GrowingFile<JitdumpReader>> jitdump_;
  std::optional<GrowingFile<PerfMapReader>> map_;
  std::string map_refusal_;
  std::vector<std::string> notes_;
};

}  // namespace isoprof
