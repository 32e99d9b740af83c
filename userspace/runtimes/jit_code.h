// The generated code of one process, as of the capture that is being named. Changes may be learned
// ahead of the captures, so each waits for its time.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/tables.h"
#include "unwind/rule.h"

namespace isoprof {

struct CodeLine {
  uint32_t offset = 0;  // in the code, from which on it holds
  uint32_t line = 0;
};

struct CodeRule {
  uint32_t offset = 0;  // in the code, from which on it holds
  FrameRule rule;
};

class JitCode {
 public:
  struct Function {
    uint64_t start = 0;
    uint64_t size = 0;  // 0 removes the function at `start`
    std::string name;
    CachedId location;
    // For code from a log.
    uint64_t serial = 0;
    size_t source = 0;  // a hash of its name without the tier, and of its place
    uint64_t moved_from = 0;
    std::string file;
    std::vector<CodeLine> lines;
    std::shared_ptr<const std::vector<CodeRule>> rules;
  };

  // A function replaces all that it overlaps.
  void Change(int64_t time_ns, Function function) {
    waiting_.emplace(time_ns, std::move(function));
  }
  void AdvanceTo(int64_t time_ns);
  Function* Find(uint64_t address);
  // Whether a change that still waits, and is due by `time_ns`, puts other code at the address.
  bool ChangesUntil(uint64_t address, int64_t time_ns) const;
  // How many functions were replaced by one of another name.
  uint64_t overlaps() const { return overlaps_; }

 private:
  void Apply(Function function);

  std::multimap<int64_t, Function> waiting_;
  std::map<uint64_t, Function> live_;  // by start
  uint64_t overlaps_ = 0;
};

}  // namespace isoprof
