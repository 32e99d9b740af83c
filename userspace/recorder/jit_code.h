// The generated code of one process, as of the capture that is being named. Changes may be learned
// ahead of the captures, so each waits for its time.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "recorder/tables.h"

namespace isoprof {

class JitCode {
 public:
  struct Function {
    uint64_t start = 0;
    uint64_t size = 0;  // 0 removes the function at `start`
    std::string name;
    CachedId location;
  };

  // A function replaces all that it overlaps.
  void Change(int64_t time_ns, Function function) {
    waiting_.emplace(time_ns, std::move(function));
  }
  void AdvanceTo(int64_t time_ns);
  Function* Find(uint64_t address);

 private:
  void Apply(Function function);

  std::multimap<int64_t, Function> waiting_;
  std::map<uint64_t, Function> live_;  // by start
};

}  // namespace isoprof
