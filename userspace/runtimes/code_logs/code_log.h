// Readers of the two files in which runtimes name their generated code. Both take the file piece by
// piece as it grows. It is untrusted, and may end in the middle of an entry.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "runtimes/code_logs/unwind_record.h"

namespace isoprof {

constexpr size_t kMaxCodeNameBytes = 1024;

inline std::string PerfMapPath(uint32_t pid) { return "/tmp/perf-" + std::to_string(pid) + ".map"; }

// A runtime maps its jitdump as code, just so that profilers notice it.
inline bool IsJitdumpPath(std::string_view path) {
  return BaseName(path).starts_with("jit-") && path.ends_with(".dump");
}

struct LoggedCode {
  int64_t time_ns = 0;  // on the runtime's monotonic clock; 0 if the file does not say
  uint64_t start = 0;
  uint64_t size = 0;
  std::string name;
  uint64_t moved_from = 0;  // if not 0, this is the code that was there, and has no name of its own
  std::string file;
  std::vector<CodeLine> lines;  // by offset; line 0 stands for code inlined from another file
  std::shared_ptr<const std::vector<CodeRule>> rules;  // null if the log has none
};

class CodeLogReader {
 public:
  using Visitor = std::function<void(LoggedCode)>;
  virtual ~CodeLogReader() = default;

  virtual void Feed(std::string_view bytes, const Visitor& visit) = 0;
  // The writer has gone.
  virtual void End(const Visitor&) {}

  uint64_t bad_entries() const { return bad_entries_; }
  bool is_mid_entry() const { return !rest_.empty(); }

 protected:
  std::string rest_;
  uint64_t bad_entries_ = 0;
};

// /tmp/perf-PID.map: lines of "START SIZE NAME", in hex. A line counts once it has its end, or its
// writer has gone.
class PerfMapReader final : public CodeLogReader {
 public:
  void Feed(std::string_view bytes, const Visitor& visit) override;
  void End(const Visitor& visit) override { Feed("\n", visit); }

 private:
  void ReadLine(std::string_view line, const Visitor& visit);
  bool has_begun_ = false;
};

// jit-PID.dump, as Linux's tools/perf/Documentation/jitdump-specification.txt has it. Reading ends
// at the first damage, since nothing marks where the next record starts.
class JitdumpReader final : public CodeLogReader {
 public:
  void Feed(std::string_view bytes, const Visitor& visit) override;

 private:
  // Each returns false for damage.
  bool ReadHeader(std::string_view header);
  bool ReadRecord(std::string_view record, const Visitor& visit);
  bool ReadLines(std::string_view body);
  void ReadRules(std::string_view body);

  bool has_header_ = false;
  bool has_times_ = true;
  bool is_of_v8_ = false;
  uint32_t least_offset_ = UINT32_MAX;  // of all the lines so far, each in its code
  LoggedCode next_;                     // the lines come before their code
  // So do the rules. One function's are often the same as the last one's.
  std::string last_table_;
  std::shared_ptr<const std::vector<CodeRule>> last_rules_;
  bool has_next_rules_ = false;
};

}  // namespace isoprof
